"""A 304 means "what you already have", so it gets the body that the same test was given before."""

from msgspec.structs import replace

from flagdiff.model.exchange import Exchange

_OF_THE_BODY = ("content-type", "content-encoding")
_VALIDATORS = {"if-none-match": "etag", "if-modified-since": "last-modified"}


def with_cached_bodies(exchanges: list[Exchange]) -> list[Exchange]:
    if not any(exchange.status == 304 for exchange in exchanges):
        return exchanges
    cache: dict[tuple[str, str | None], Exchange] = {}
    found = []
    for exchange in exchanges:
        if exchange.method == "GET" and exchange.status == 200 and not exchange.lost:
            held = filter(None, map(exchange.headers.get, _VALIDATORS.values()))
            cache.update(dict.fromkeys(((exchange.url, validator) for validator in held), exchange))
        elif exchange.method == "GET" and exchange.status == 304 and not exchange.body:
            asked = ((exchange.url, exchange.request_headers.get(name)) for name in _VALIDATORS)
            if earlier := next(filter(None, map(cache.get, asked)), None):
                headers = exchange.headers | {
                    name: earlier.headers[name] for name in _OF_THE_BODY if name in earlier.headers
                }
                exchange = replace(exchange, headers=headers, body=earlier.body, transcoded=earlier.transcoded)
        found.append(exchange)
    return found
