"""The manual says what the product does."""

import re
import subprocess
import sys

import msgspec
import pytest
from support import EXAMPLE, ROOT, run

from flagdiff.model import drift, report
from flagdiff.model.kinds import KINDS, REASONS
from flagdiff.model.settings import Rule, Settings
from flagdiff.storage import reports, settings

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text()


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere_and_settings_load(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text()):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"
    for block in blocks(path.read_text(), "toml"):
        assert settings.parse(block.encode(), path.name, ROOT) != Settings()


def test_the_readme_lists_every_page():
    assert [path.name for path in PAGES[1:] if f"docs/{path.name}" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("comparison.md", [*KINDS, *REASONS]),
        ("settings.md", [*Settings.__struct_fields__, *Rule.__struct_fields__]),
        (
            "report-format.md",
            [
                field.name
                for struct in (report.Report, report.Comparison, report.Finding, drift.Drift, drift.Recommendation)
                for field in msgspec.structs.fields(struct)
            ],
        ),
    ],
)
def test_a_reference_is_complete(name, words):
    assert [word for word in words if not re.search(rf"`\[*{word}\b", page(name))] == []


@pytest.mark.parametrize(
    ("command", "name"), [("compare", "cli.md"), ("merge", "cli.md"), ("drift", "cli.md"), ("accept", "baseline.md")]
)
def test_every_option_is_documented(command, name):
    options = set(re.findall(r"--[a-z-]+[a-z]", run(command, "--help").stdout)) - {"--help"}
    assert options
    assert sorted(option for option in options if option not in page(name)) == []


def test_the_library_example_finds_what_the_baseline_example_accepts():
    (code,) = blocks(page("cli.md"), "python")
    printed = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    (entry,) = reports.parse_baseline(blocks(page("baseline.md"), "json")[0].encode(), "baseline.md").accepted
    assert f"{entry.id} total off by +0.01" in printed.splitlines()
    assert printed.endswith("fail 1\n")


def test_the_readme_shows_the_examples_comment():
    quoted = [line[2:] for line in PAGES[0].read_text().splitlines() if line.startswith("> ")]
    comment = run("compare", EXAMPLE / "off", EXAMPLE / "on", "--format", "markdown").stdout
    assert quoted == [line for line in comment.splitlines() if line][:6]
