import json

import pytest
from decoding import decoded

from flagdiff import FlagdiffError
from flagdiff.bodies import pages
from flagdiff.model.values import Unreadable

FLIGHT = "text/x-component"
PAGE = """<!doctype html><title>Basket</title><meta name="description" content="Teas">
<meta name="csp-nonce" content="x1">
<script src="/static/app.js"></script><script type="application/json" id="config">{"vat": 19}</script>
<nav><a href="/">Home</a></nav>
<main><h1>Your basket</h1><p class="a b">Total <b>12.10</b>.</p><img src="/assets/tea-9f3c2b1a.png" alt="Tea">
<table><tr><th>Tea<th>Price<tr><td><a href="/teas/1">Sencha</a><td>12.10</table>
<ul><li>Free delivery<p>from Monday</ul>
<form action="/pay" method="POST"><input name="note" value="ring"><input type="checkbox" name="gift" value="1" checked>
<select name="size"><option value="s">Small<option selected>Large</select><button disabled>Pay</button></form></main>"""


def rows(**values):
    return "".join(f"{name[1:]}:{json.dumps(value)}\n" for name, value in values.items())


def element(tag, children=None, **props):
    return ["$", tag, None, {"children": children, **props}]


def test_a_page_is_its_content():
    options = [{"value": "s", "text": "Small"}, {"value": "Large", "text": "Large"}]
    fields = {
        "note": "ring",
        "gift": [{"value": "1", "checked": True}],
        "size": {"selected": ["Large"], "options": options},
    }
    assert decoded(PAGE) == {
        "title": "Basket",
        "meta": {"description": "Teas"},
        "data": {"config": {"vat": 19}},
        "nav": {"links": ["/"], "text": ["Home"]},
        "main": {
            "headings": ["Your basket"],
            "text": ["Total 12.10.", "Pay (disabled)"],
            "media": [{"alt": "Tea", "src": "/assets/tea.png"}],
            "tables": [
                {"columns": ["Tea", "Price"], "rows": [{"Tea": "Sencha", "Price": "12.10", "#links": ["/teas/1"]}]}
            ],
            "lists": [{"items": [{"text": "Free delivery", "details": ["from Monday"]}]}],
            "forms": [{"method": "post", "action": "/pay", "fields": fields}],
        },
    }


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("><", ">\n  <"),
        ('"a b"', "'b a'"),
        ("<h1>Your basket</h1>", "<div><h2>Your&#32;<!-- -->basket</h2></div>"),
        ("<b>12.10</b>", "12.10"),
        ("9f3c2b1a", "07be44d2"),
        ("x1", "y2"),
        ("<tr><th>Tea<th>Price", "<thead><tr><th>Tea</th><th>Price</th></tr></thead>"),
    ],
)
def test_other_markup_is_the_same_content(old, new):
    assert old in PAGE
    assert decoded(PAGE.replace(old, new)) == decoded(PAGE)


@pytest.mark.parametrize(
    ("markup", "tree"),
    [
        ("<tr><td>a<td>b", {"tables": [{"columns": [], "rows": [{"column-1": "a", "column-2": "b"}]}]}),
        ("<turbo-stream><template><p>a</p><template>b</template></template></turbo-stream>", {"text": ["a", "b"]}),
        ("<div data-page='{\"n\":1}'></div>", {"data": {"data-page": [{"n": 1}]}}),
        ('<script>go(); window.STATE = {"n": 1};</script>', {"data": {"STATE": {"n": 1}}}),
        (
            '<script id="__NEXT_DATA__" type="application/json">{"buildId":"x","n":1}</script>',
            {"data": {"__NEXT_DATA__": {"n": 1}}},
        ),
        ("<pre>a  b\nc</pre>", {"text": ["a b", "c"]}),
        ('<img src="/media/user-9f3c2b1a.png">', {"media": [{"src": "/media/user-9f3c2b1a.png"}]}),
        ('<input name="a" value="1"><input name="a" value="2">', {"fields": {"a": "1", "a#more": ["2"]}}),
    ],
)
def test_fragments(markup, tree):
    assert decoded(markup) == tree


def test_keys_hold_no_generated_values():
    tree = decoded('<input name="line[8812][n]" value="2"><table><tr><th>Q1<th>2 March<tr><td>4<td>5</table>')
    assert tree["fields"] == {"line[#][n]": ["2"]}
    assert tree["tables"] == [{"columns": ["Q1", "2 March"], "rows": [{"Q1": "4", "column-2": "5"}]}]


def test_a_part_that_react_streamed_late_stands_in_its_place():
    late = (
        '<main><!--$?--><template id="B:0"></template>Loading<!--/$--><p>End</main><div hidden id="S:0"><p>Sencha</div>'
    )
    assert decoded(late) == {"main": {"text": ["Sencha", "End"]}}


def test_html_in_a_string():
    assert [pages.embedded(text) for text in ("<p>a</p>", "a <b>", "<ines@shop>")] == [{"text": ["a"]}, None, None]


def test_row_numbers_and_builds_mean_nothing():
    cart = element("$L1", teas=[{"name": "Assam", "due": "$D2026-01-02"}], className="x", pay="$F9")
    whole = rows(_0={"b": "one", "a": {"ok": True}, "f": [element("p", ["$$", 5]), cart]})
    split = '1:I[7,["static/chunks/a.js"],""]\nc:T1,$' + rows(
        _a=element("p", ["$c", 5]), _0={"b": "two", "a": "$@b:answer", "f": ["$La", cart]}, _b={"answer": {"ok": True}}
    )
    tree = {"text": ["$5"], "props": [{"teas": [{"name": "Assam", "due": "2026-01-02"}]}], "result": {"ok": True}}
    assert decoded(whole, FLIGHT) == decoded(split, FLIGHT) == decoded(split, "text/plain") == tree


def test_inline_components_add_only_what_the_page_does_not_show():
    flight = rows(_0={"b": "x", "f": [element("p", "Shown"), element("$L1", element("p", "Folded"), total=3)]})
    scripts = "".join(
        f"<script>self.__next_f.push({json.dumps([1, part])})</script>" for part in (flight[:9], flight[9:])
    )
    assert decoded(f"<p>Shown</p>{scripts}") == {
        "text": ["Shown"],
        "components": {"props": [{"total": 3}], "text": ["Folded"]},
    }


def test_components_that_end_in_a_row_are_cut_off():
    assert type(decoded(rows(_0=element("p", "a"))[:-6], FLIGHT)) is Unreadable


def test_components_that_refer_to_themselves_end():
    assert decoded(rows(_0="$1", _1={"n": 1, "me": "$1"}), FLIGHT) == {"result": {"n": 1}}


def test_components_that_double_at_every_row_are_refused():
    with pytest.raises(FlagdiffError, match="body_mb"):
        decoded(rows(**{f"_{at:x}": [f"${at + 1:x}"] * 2 for at in range(60)}), FLIGHT)
