"""The command line, merging, JUnit, and the same report on any number of cores."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support import EXAMPLE, LOST, ROOT, call, run, write_har

import flagdiff

OFF, ON = EXAMPLE / "off", EXAMPLE / "on"


def test_the_digest():
    done = run("compare", OFF, ON)
    assert (done.returncode, done.stderr) == (1, "")
    assert 'plans[].price, price: number → string\n      4.5 → "4.50"' in done.stdout
    assert "Noise, explained" in done.stdout
    assert "flagdiff failed: 3 new changes; " in done.stdout


def test_out_writes_every_file_and_the_same_bytes_again(tmp_path):
    def files():
        run("compare", OFF, ON, "--out", "a/b", cwd=tmp_path)
        return {path.name: path.read_bytes() for path in (tmp_path / "a/b").iterdir()}

    first = files()
    assert sorted(first) == ["junit.xml", "report.html", "report.json", "report.md"]
    assert first == files()


@pytest.mark.parametrize(
    ("runs", "labels"),
    [
        (["x/off.har", "x/on.har"], ["off.har", "on.har"]),
        (["x/off.har", "y/off.har"], ["x/off.har", "y/off.har"]),
        (["old=x/off.har", "new=y/off.har"], ["old", "new"]),
        (["x/off.har", "x/off.har"], ["off.har", "off.har (2)"]),
        (["flag=off/a.har", "x/on.har"], ["a.har", "on.har"]),
    ],
)
def test_labels(tmp_path, monkeypatch, runs, labels):
    for path in ("x/off.har", "x/on.har", "y/off.har", "flag=off/a.har"):
        write_har(tmp_path / path, {})
    monkeypatch.chdir(tmp_path)
    assert [one.label for one in flagdiff.compare(*runs).runs] == labels


def test_one_recording_as_both_sides_is_a_warning():
    done = run("compare", f"a={OFF}", f"b={OFF}")
    assert (done.returncode, done.stderr) == (
        0,
        "flagdiff: warning: a and b are the same recording, so nothing can differ\n",
    )


def test_no_verdict_still_writes_the_report_and_never_passes(tmp_path):
    off, on = write_har(tmp_path / "off.har", [call("GET /a")]), write_har(tmp_path / "on.har", [call("GET /b")], "on")
    done = run("compare", off, on, "--fail-on", "never", "--out", tmp_path / "out")
    assert (done.returncode, "no call of one run pairs" in done.stderr) == (2, True)
    assert json.loads((tmp_path / "out/report.json").read_text())["verdict"] == "error"


@pytest.mark.parametrize(
    "args", [[OFF], [OFF, ON, "--fail-on", "some"], [OFF, ON, "--baseline", "absent.json"], [f"a={OFF}", f"a={ON}"]]
)
def test_a_wrong_call_is_exit_2(args):
    done = run("compare", *args)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (2, "", False)


def test_response_diff_is_json_and_exits_0_on_differences():
    done = run("response-diff", "--baseline", OFF, "--candidate", ON)
    assert (done.returncode, json.loads(done.stdout)["comparisons"][0]["summary"]["new"]) == (0, 7)
    assert "number → string" in run("response-diff", "--baseline", OFF, "--candidate", ON, "-o", "pretty").stdout


@pytest.mark.parametrize("form", ["pretty", "json", "junit", "markdown"])
def test_recorded_text_cannot_drive_a_terminal_or_a_runner(tmp_path, form):
    nasty = "\n::error::x\r\x1b[2J\x9b1m ##[error]y"
    off, on = (
        write_har(tmp_path / f"{side}.har", [call("GET /a", {nasty: nasty + side})], side) for side in ("off", "on")
    )
    output = run("compare", off, on, "--format", form).stdout
    assert not {"\x1b", "\x9b", "\r"} & set(output)
    assert "##[" not in output
    assert not [line for line in output.splitlines() if line.lstrip().startswith("::")]


def test_junit_has_a_case_for_each_endpoint(tmp_path):
    off = write_har(tmp_path / "off.har", [call("GET /a", {"n": 1}), call("GET /b", {}), call("GET /c", LOST)])
    on = write_har(tmp_path / "on.har", [call("GET /a", {"n": "<\0>"}), call("GET /b", {}), call("GET /c", LOST)], "on")
    suite = ElementTree.fromstring(run("compare", off, on, "--format", "junit").stdout)[0]
    assert [(case.get("name"), [child.tag for child in case]) for case in suite] == [
        ("GET /a", ["failure"]),
        ("GET /b", []),
        ("GET /c", ["skipped"]),
    ]
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["3", "1", "1"]


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    """Seventy tests, whole and as two shards. Every body in the second shard's last test is lost."""
    folder = tmp_path_factory.mktemp("suite")
    for n in range(70):
        for side in ("off", "on"):
            calls = [call(f"GET /a/{n}", LOST if n == 69 else {"v": n + (side == "on" and n % 9 == 1)}, ms=n + 1)]
            for run_folder in ("whole", f"shard{n % 2}"):
                write_har(folder / run_folder / side / f"test-{n}.har", calls, side)
    return folder


def test_the_report_is_the_same_on_any_number_of_cores(suite):
    one, three = (
        run("compare", "off", "on", "--format", "json", "--jobs", jobs, cwd=suite / "whole") for jobs in (1, 3)
    )
    assert (one.returncode, one.stdout) == (1, three.stdout)


def test_merged_shards_are_the_unsharded_run(suite):
    for name in ("whole", "shard0", "shard1"):
        run("compare", "off", "on", "--out", "out", cwd=suite / name)
    merged = run("merge", "shard1/out", "shard0/out/report.json", "--expect", 2, "--format", "json", cwd=suite)
    whole = json.loads((suite / "whole/out/report.json").read_text())
    assert merged.returncode == 1
    assert json.loads(merged.stdout)["comparisons"][0] | {"views": {}} == whole["comparisons"][0] | {"views": {}}
    assert run("merge", "shard0/out", "--expect", 2, cwd=suite).returncode == 2
    assert "a shard is missing" in run("merge", "shard0/out", "shard0/out", cwd=suite).stderr


def test_a_report_of_the_first_format_still_opens():
    report = flagdiff.merge(ROOT / "tests/stored/report-v1.json")
    assert (report.verdict, [finding.field for finding in report.findings]) == ("fail", ["price"])


@pytest.mark.parametrize(
    ("args", "unused"),
    [
        (["--help"], "msgspec orjson jinja2 rich"),
        (
            ["compare", OFF, ON],
            "jinja2 rich github requests google.protobuf zstandard brotli xmltodict multiprocessing",
        ),
    ],
)
def test_a_command_loads_no_library_that_it_does_not_use(args, unused):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "flagdiff", *args], capture_output=True, text=True, check=False
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert ("typer" in loaded, loaded & set(unused.split())) == (True, set())


def test_the_schema_in_the_repository_is_current():
    assert json.loads(run("schema").stdout) == json.loads((ROOT / "docs/flagdiff.schema.json").read_text())
