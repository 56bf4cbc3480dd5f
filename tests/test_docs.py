"""The manual says what the product does."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict

import msgspec
import pytest
from support import EXAMPLE, ROOT, call, compare, run

import flagdiff
from flagdiff.model import baseline, drift, report
from flagdiff.model.kinds import KINDS, REASONS
from flagdiff.model.settings import Rule, Settings
from flagdiff.storage import settings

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


def fields_of(*structs):
    return [field.encode_name for struct in structs for field in msgspec.structs.fields(struct)]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("comparison.md", [*KINDS, *REASONS]),
        ("settings.md", fields_of(Settings, Rule)),
        ("baseline.md", fields_of(baseline.Change, baseline.Cover, baseline.OnRoute)),
        (
            "report-format.md",
            [
                *fields_of(report.Report, report.Run, report.Gate, report.Comparison, report.Summary, report.Cause),
                *fields_of(report.Finding, report.Acceptance, report.CallInfo, report.Endpoint, report.Progress),
                *fields_of(report.Noise, report.Fixed, report.RuleUse, report.Stats, report.Route),
                *fields_of(drift.Drift, drift.Recommendation),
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


def test_the_library_example_finds_what_the_baseline_example_accepts(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(blocks(page("cli.md"), "python")[0], {})
    printed = capsys.readouterr().out
    assert f"{json.loads(blocks(page('baseline.md'), 'json')[0])['id']} total off by +0.01" in printed.splitlines()
    assert printed.endswith("fail 1\n")


@pytest.fixture(scope="module")
def example():
    return flagdiff.compare(EXAMPLE / "off", EXAMPLE / "on", control=EXAMPLE / "off-again")


def test_the_readme_shows_the_examples_comment(example):
    quoted = [line[2:] for line in PAGES[0].read_text().splitlines() if line.startswith("> ")]
    comment = flagdiff.format_report(example, "markdown")
    assert quoted == [line for line in comment.partition("<details>")[0].splitlines() if line]


def is_part_of(part, whole):
    if isinstance(part, dict):
        return all(is_part_of(value, whole[key]) for key, value in part.items())
    if isinstance(part, list):
        return all(any(is_part_of(one, other) for other in whole) for one in part)
    return part == whole


def test_the_report_format_shows_the_examples_report(example):
    (shown,) = blocks(page("report-format.md"), "json")
    assert is_part_of(json.loads(shown), json.loads(flagdiff.format_report(example, "json")))


@pytest.mark.parametrize("with_control", [True, False])
def test_the_worked_example_gets_its_verdicts(tmp_path, with_control):
    rows = re.findall(
        r"^\| `(\w+ /\S+)` \| `(\w+)` \| `(.*)` \| `(.*)` \| `(.*)` \| (\w+) \| (\w+) \|",
        page("comparison.md"),
        re.MULTILINE,
    )
    runs = []
    for side in range(3):
        bodies = defaultdict(dict)
        for request, field, *values in rows:
            bodies[request][field] = json.loads(values[side])
        order = bodies["POST /orders"]["id"]
        runs.append([call(request.format(id=order), body) for request, body in bodies.items()])
    found = compare(tmp_path, runs[0], runs[2], control=runs[1] if with_control else None)
    verdicts = {one.field: "assumed" if one.assumed else "explained" for one in found.comparisons[0].noise}
    verdicts |= {one.field: "unsure" if one.unsure else "changed" for one in found.findings}
    assert verdicts == {row[1]: row[5 if with_control else 6] for row in rows}


def quotes(quoted, text):
    """Whether the text is as quoted, but for blank lines and times. `…` stands for anything."""
    quoted, text = (
        re.sub(r"\d{4}-\d\d-\d\d(T[\d:.]+)?", "DAY", re.sub(r"\n+", "\n", one)).strip() for one in (quoted, text)
    )
    return re.fullmatch(".*?".join(map(re.escape, re.split("\n?…\n?", quoted))), text, re.DOTALL)


def test_the_walk_through_prints_what_it_quotes(tmp_path):
    text = page("walk-through.md")
    shutil.copytree(EXAMPLE.parent, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("recordings", "node_*"))
    (tmp_path / "flagdiff.toml").write_text("[latency]\nmin_ms = 60000")  # a busy machine adds no notice
    server = tmp_path / "server.py"
    python = shlex.quote(sys.executable)
    prelude = f'flagdiff() {{ {python} -m flagdiff "$@"; }}\n' + blocks(text, "sh")[0].replace("python3", python)
    steps = re.findall(r"^```(console|diff)\n((?s:.*?))^```|((?:^>.*\n)+)", text, re.MULTILINE)
    assert {language for language, _, _ in steps} == {"console", "diff", ""}
    for language, block, comment in steps:
        if language == "diff":
            old, new = (line[1:] for line in block.splitlines())
            assert old in server.read_text()
            server.write_text(server.read_text().replace(old, new))
        elif comment:
            written = (tmp_path / "flagdiff-report/report.md").read_text()
            assert quotes(re.sub(r"(?m)^> ?", "", comment) + "…", written), written
        for command, quoted in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            done = subprocess.run(
                ["sh", "-c", prelude + command], cwd=tmp_path, capture_output=True, text=True, check=False
            )
            assert quotes(quoted, done.stdout), done.stdout + done.stderr
            assert done.returncode == ("flagdiff failed" in quoted)
    (entry,) = (json.loads(path.read_text()) for path in (tmp_path / "flagdiff.baseline.json").iterdir())
    assert json.loads(blocks(page("baseline.md"), "json")[0]) | {"since": entry["since"]} == entry
