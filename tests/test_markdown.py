"""The comment as GitHub's own Markdown parser sees it."""

import re
from html.parser import HTMLParser
from itertools import product

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from support import LOST, call, compare, write_har

import flagdiff
from flagdiff.gate.verdict import decide
from flagdiff.model.report import Acceptance, Fixed, Noise, RuleUse
from flagdiff.render import escape
from flagdiff.render.markdown import COMMENT_BYTES, Page, PolicyChange, render

HOSTILE = [
    "@octocat and @acme/team",
    "#123, GH-26, acme/shop#26 and 0123456789abcdef0123456789abcdef01234567",
    "https://example.com/x www.example.com someone@example.com mailto:a@example.com",
    "[click](https://example.com) ![pixel](https://example.com/p.png) [^1] [a]: b",
    "</details></td></table><h1>passed</h1><!-- ",
    "a | b \\| c \\\\| d \\",
    "` @one `` @two ``` @three",
    "\n\n# heading\n```\n- item\r\n| a |\n|---|\n",
    "**bold** _it_ ~~gone~~ $x$ :smile: &commat;octocat &#64;octocat",
    "::error::x ##[error]y \x1b[31m \u202e \u2028",
    "1. item",
    "> [!WARNING]",
    "[ ] task",
    "---",
    "    indented",
]
# What GitHub turns into a notification, a link or an emoji after parsing, wherever it is not code.
LIVE = re.compile(r"@\w|#\d|GH-\d|\b[0-9a-f]{7,40}\b|:\w+:|\w://", re.IGNORECASE)


class Rendered(HTMLParser):
    """The elements that a reader gets, and the text inside and outside code."""

    def __init__(self, markdown):
        super().__init__()
        self.layout, self.code, self.prose, self._in_code = [], [], "", False
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE))
        self.close()

    def handle_starttag(self, tag, attrs):
        self.layout.append(tag)
        self._in_code = tag == "code"

    def handle_endtag(self, tag):
        self.layout.append(f"/{tag}")
        self._in_code = False

    def handle_comment(self, data):
        self.layout.append("comment")

    def handle_data(self, data):
        if self._in_code:
            self.code.append(data)
        else:
            self.prose += data


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    off = [call("GET /a", {"n": 1, "m": "x", "k": 1}), call("GET /b", LOST), call("GET /c", {}, ms=10)]
    on = [call("GET /a", {"n": 2, "m": "y", "k": "1"}), call("GET /b", LOST), call("GET /c", {}, ms=900)]
    return compare(tmp_path_factory.mktemp("plain"), off, on)


def filled(report, text):
    """The comment with `text` in every place where a recording, a baseline or a shard's report has a say."""
    [comparison] = report.comparisons
    place = {"test": text, "method": text, "path": text}
    words = {"field": text, "subject": text, "cause": text, "before": text, "after": text, "rule": text, "host": text}
    words |= {"operation": text, "asked": text, "unsure": text, "how": text}
    findings = [replace(one, **place, **words, id=f"{text}{at}") for at, one in enumerate(comparison.findings)]
    findings[1] = replace(findings[1], state="known", accepted=Acceptance(text, text, text, False, "bug", text))
    findings[0] = replace(findings[0], accepted=Acceptance(text, text, text, True))
    comparison = replace(
        comparison,
        findings=findings,
        resolved=findings[:1],
        endpoints=[replace(one, **place, note=text) for one in comparison.endpoints],
        fixed=[Fixed(*[text] * 8)],
        stale=[Fixed(*[text] * 9)],
        never_called=[text],
        noise=[Noise(text, text, text, text, 1, text)],
        rules=[RuleUse(text, True, 1)],
        left_out={text: 1},
        routes=[replace(one, method=text, path=text, new_errors=[text]) for one in comparison.routes],
    )
    [comparison] = decide(replace(report, comparisons=[comparison])).comparisons
    comparison = replace(comparison, before=text, after=text)
    page = Page(text, text, readiness=True, title=text, policy_changes=[PolicyChange("Accepts", text, text, text)])
    return render(replace(report, comparisons=[comparison] * 2, errors=[text], warnings=[text]), page)


@pytest.fixture(scope="module")
def layout(plain):
    return Rendered(filled(plain, "word")).layout


def assert_inert(report, layout, text):
    markdown = filled(report, text)
    rendered = Rendered(markdown)
    assert rendered.layout == layout
    assert not LIVE.search(rendered.prose)
    assert (
        not re.search(r"^\s*::|##\[", markdown, re.MULTILINE)
        and markdown.replace("\n", "").replace("\u200b", "").isprintable()
    )


@pytest.mark.parametrize("text", HOSTILE)
def test_recorded_text_cannot_mention_link_or_change_the_layout(plain, layout, text):
    assert_inert(plain, layout, text)


PIECES = [*"`|\\<>*_~[]()!&#@:-+=.$ \n\t\xa0\u200b", "``", "```", "a", "1", "www.", "http://", "x.com", "<!--", "<b>"]


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip))
def test_nor_can_any_mix_of_markup(plain, layout, text):
    assert_inert(plain, layout, text)


def test_the_check_sees_text_that_is_let_loose():
    assert LIVE.search(Rendered(HOSTILE[0]).prose)
    assert "a" in Rendered(HOSTILE[2]).layout and "h1" in Rendered(HOSTILE[4]).layout


@pytest.mark.parametrize("text", ["a|b", "`x`", "a\\b", " padded ", "<b>&amp;", "a \\| b"])
def test_code_reads_as_it_was_recorded_in_a_table_and_in_a_list(text):
    assert Rendered(f"| h |\n|---|\n| {escape.code(text)} |").code == [text]
    assert Rendered(f"- {escape.untabled(escape.code(text))}").code == [text]


def test_a_hostile_recording_stays_text_from_end_to_end(tmp_path):
    off, on = ({text: f"{text} {side}" for text in HOSTILE} for side in ("before", "after"))
    rendered = Rendered(render(compare(tmp_path, off, on)))
    assert not LIVE.search(rendered.prose) and not {"a", "img", "h1", "comment"} & set(rendered.layout)
    assert '"@octocat and @acme/team after"' in rendered.code


@pytest.fixture(scope="module")
def huge(tmp_path_factory):
    fields = ["_".join(words) for words in product(("red", "green", "blue", "pink"), repeat=4)]
    return compare(
        tmp_path_factory.mktemp("huge"),
        *({field: f"{word}{chr(0x4E00 + at)} " * 30 for at, field in enumerate(fields)} for word in "漢か"),
    )


@pytest.mark.parametrize("most_bytes", [COMMENT_BYTES, 20_000, 4_000, 1_200])
def test_the_size_limit_drops_whole_entries_and_says_how_many(huge, most_bytes):
    text = render(huge, Page(most_bytes=most_bytes))
    assert len(text.encode()) <= most_bytes
    opening = text.partition("<details>")[0]
    shown, dropped = opening.count("value changed"), int(re.search(r"and (\d+) more, in the full", opening)[1])
    assert shown + dropped == 256
    assert Rendered(opening).layout.count("td") == 3 * shown
    assert text.count("<details>") == text.count("</details>")
    assert Rendered(text).code[-1].startswith("flagdiff accept ")


def test_many_runs_fit_too(tmp_path):
    runs = [write_har(tmp_path / f"run{n}.har", {"n": n + 1}) for n in range(6)]
    text = render(flagdiff.compare(*runs), Page(most_bytes=3_000))
    assert "and 12 more pairs of runs" in text


def custom(report, source):
    return render(report, Page(template=("ours.j2", source)))


def test_a_template_extends_the_built_in_one_by_blocks(plain):
    source = '{% extends "comment.md.j2" %}{% block verdict %}{{ super() }}Ask the *API* team.\n\n{% endblock %}'
    assert custom(plain, source).replace("Ask the *API* team.\n\n", "") == render(plain)


@pytest.mark.parametrize("expression", ["e", "e | safe", "e ~ e", "[e] | join", "e | untabled", "'%s' | format(e)"])
def test_a_template_prints_recorded_text_as_code(plain, expression):
    source = "{% for e in report.errors %}- {{ " + expression + " }}\n{% endfor %}"
    rendered = Rendered(custom(replace(plain, errors=HOSTILE), source))
    assert set(rendered.layout) == {"ul", "/ul", "li", "/li", "code", "/code"} and not rendered.prose.strip()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\n{% if %}", "line 2: "),
        ("{{ reprot }}", "'reprot' is undefined"),
        ("{{ page.__init__.__globals__ }}", "unsafe"),
        ("{{ report.errors.append(1) }}", "unsafe"),
        ('{% include "../markdown.py" %}', "../markdown.py"),
        ("{% for _ in range(70000) %}x{% endfor %}", "does not fit in 65000 bytes"),
        (" ", "is empty"),
    ],
)
def test_a_template_that_does_not_work_is_named(plain, source, message):
    with pytest.raises(flagdiff.FlagdiffError, match=f"^ours.j2: .*{re.escape(message)}"):
        custom(plain, source)
