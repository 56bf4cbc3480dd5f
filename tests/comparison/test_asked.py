"""What a finding says that its request asked."""

import pytest
from support import call, compare

XML = '<propfind xmlns="DAV:"><prop><getetag/></prop></propfind>'


@pytest.mark.parametrize(
    ("request_", "send", "asked"),
    [
        ("POST /login?page=2&sig=ab12", {"user": "ann", "geheim": "Geheim123x", "pin": "4821"}, "page=2 user=ann"),
        ("GET /users/7/orders?at={side}", None, "7"),
        ("PROPFIND /files", XML, "propfind.prop.getetag=null"),
        ("POST /notes", {"title": "draft", "text": "x" * 5000}, ""),
    ],
)
def test_it_shows_what_tells_and_the_curl_command_shows(tmp_path, request_, send, asked):
    off, on = ([call(request_.format(side=side), {"plan": side}, send=send)] for side in ("off", "on"))
    assert {one.asked for one in compare(tmp_path, off, on).findings} == {asked}
