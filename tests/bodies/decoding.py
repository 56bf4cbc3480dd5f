"""What the decoder makes of one body."""

from flagdiff.bodies.decoder import Decoder
from flagdiff.model.exchange import Exchange
from flagdiff.model.settings import Limits


def exchange(body=b"", headers=None, url="http://shop/thing", status=200, sent=None, **more):
    data = body if isinstance(body, bytes) else body.encode()
    return Exchange("GET", url, sent or {}, b"", status, headers or {}, data, 0, None, "a.har", **more)


def decoded(body, media="text/html", body_mb=100, **more):
    return Decoder(Limits(body_mb=body_mb)).response(exchange(body, {"content-type": media}, **more))
