"""A text's charset counts where a client would read the text by it."""

import pytest
from support import blocking, call, compare

CSV, JSON = "name,note\nAda,Für dich\n", '{"note": "Für dich"}'


@pytest.mark.parametrize(
    ("body", "media", "old", "new", "differs"),
    [
        (CSV, "text/csv", "; charset=utf-8", "; charset=iso-8859-1", True),
        (CSV, "text/csv", "; charset=utf-8", "", True),
        (CSV, "text/csv", "; charset=utf-8", ';charset="UTF8"', False),
        (CSV.replace("ü", "u"), "text/csv", "; charset=utf-8", "; charset=iso-8859-1", False),
        (JSON, "application/json", "", "; charset=utf-8", False),
        (JSON, "text/plain", "; charset=utf-8", "", False),
        ("<a>Für</a>", "application/xml", "; charset=utf-8", "", False),
    ],
)
def test_another_charset(tmp_path, body, media, old, new, differs):
    report = compare(tmp_path, [call(body=body, media=media + old)], [call(body=body, media=media + new)])
    assert blocking(report) == [":header.content-type header_changed"] * differs
    assert [(one.before, one.after) for one in report.findings] == [(media + old, media + new)] * differs
