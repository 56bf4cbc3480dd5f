"""Two responses side by side."""

from support import call, compare


def view(report):
    comparison = report.comparisons[0]
    return [tuple(row) for row in comparison.views[comparison.findings[0].view]]


def marked(report):
    return [
        (before and before.strip(), after and after.strip(), *rest)
        for before, after, *rest in view(report)
        if rest[0] != "same"
    ]


def test_findings_are_marked_and_noise_has_its_reason(tmp_path):
    off = {"at": "2026-05-12T14:00:00Z", "paid": True, "tags": ["a", "b"], "old": 1, "same": 1}
    on = {"at": "2026-05-12T14:25:00Z", "paid": 1, "tags": ["z", "a", "b"], "same": 1, "new": "x"}
    assert marked(compare(tmp_path, off, on)) == [
        ('"at": "2026-05-12T14:00:00Z"', '"at": "2026-05-12T14:25:00Z"', "noise", "clock"),
        ('"paid": true', '"paid": 1', "changed", "type_change"),
        (None, '"z"', "changed", "item_added"),
        ('"old": 1', None, "changed", "field_removed"),
        (None, '"new": "x"', "changed", "field_added"),
    ]


def test_a_changed_status_shows_both_bodies(tmp_path):
    rows = view(compare(tmp_path, [call(body={"a": 1})], [call(body="Bad gateway", media="text/plain", status=502)]))
    assert rows[0] == ("HTTP 200", "HTTP 502", "changed", "status_changed")
    assert ("{", "Bad gateway", "same", "") in rows


def test_a_long_list_is_folded_around_its_finding(tmp_path):
    off, on = ([{"sku": f"s{n}", "n": n + (n == wrong)} for n in range(3000)] for wrong in (-1, 2500))
    report = compare(tmp_path, {"v": off}, {"v": on})
    assert [row[:2] for row in marked(report) if row[2] == "changed"] == [('"n": 2500', '"n": 2501')]
    assert len(view(report)) < 40


def test_every_finding_keeps_its_line_however_many_come_first(tmp_path):
    off, on = ({f"field{n}": {"n": n + step, "same": [1] * 9} for n in range(600)} for step in (0, 1))
    assert sum(row[2] == "changed" for row in view(compare(tmp_path, off, on))) == 600


def test_a_long_text_keeps_each_stretch_that_differs(tmp_path):
    off, on = (" ".join(word if n in (5, 500, 4000) else f"w{n}" for n in range(5000)) for word in ("old", "new"))
    ((before, after, *_),) = marked(compare(tmp_path, {"text": off}, {"text": on}))
    assert (before.count(" old "), after.count(" new ")) == (3, 3)
    assert len(after) < 400
