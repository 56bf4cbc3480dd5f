"""An export from a stranger: whatever is wrong with it, the error is clear and nothing is written."""

import gzip
import json
import zipfile
from base64 import b64encode
from io import BytesIO

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from support import ROOT

from flagdiff import FlagdiffError
from flagdiff.model.settings import Limits
from flagdiff.projects.home import Projects

SAMPLE = ROOT / "tests/projects/project-v1.zip"
MANIFEST = "flagdiff-project.json"


def members_of(data):
    with zipfile.ZipFile(BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def edited(data, **changes):
    return json.dumps(json.loads(data) | changes).encode()


SOUND = members_of(SAMPLE.read_bytes())
RUN = members_of(SOUND["runs/on.zip"])
CALLS = next(name for name in RUN if name.startswith("calls/"))


def with_files(changes, **manifest):
    """The sample with these files in it, and listed."""
    files = [*{*SOUND, *changes} - {MANIFEST}]
    return zipped({**SOUND, MANIFEST: edited(SOUND[MANIFEST], files=files, **manifest), **changes})


def with_run(changes):
    return with_files({"runs/on.zip": zipped(RUN | changes)})


def flipped(data):
    return data[: len(data) // 3] + b"\xff" * 8 + data[len(data) // 3 + 8 :]


RAISED = b"[limits]\nfile_mb = 99999\nbody_mb = 99999"
GZIPPED = {"headers": {"content-encoding": "gzip"}, "body_base64": b64encode(gzip.compress(bytes(3 << 20))).decode()}
SWELLS = zipped(RUN | {CALLS: json.dumps([one | GZIPPED | {"body": None} for one in json.loads(RUN[CALLS])])})

BAD = {
    "empty": (b"", "not a zip"),
    "cut off": (SAMPLE.read_bytes()[:-100], "cut off or corrupt"),
    "corrupt": (flipped(SAMPLE.read_bytes()), "corrupt"),
    "another zip": (zipped({"a.txt": "a"}), "not an exported project"),
    "parent": (with_files({"../escaped": b""}), "no part of a project"),
    "parent in a run": (with_files({"runs/../../escaped.zip": b""}), "no part of a project"),
    "absolute": (with_files({"/escaped": b""}), "no part of a project"),
    "a key": (with_files({"capture.key": bytes(32)}), "no part of a project"),
    "its name": (with_files({}, name="../escaped"), "cannot be a project's name"),
    "twice": (with_files({"runs/ON.zip": SOUND["runs/on.zip"]}), "one file twice"),
    "lacks a file": (zipped({k: v for k, v in SOUND.items() if "baseline" not in k}), "lacks flagdiff.baseline.json"),
    "bzip2": (zipped(SOUND, zipfile.ZIP_BZIP2), "another method than deflate"),
    "bomb as a run": (with_files({"runs/on.zip": bytes(3 << 20)}), "unpacks to far more"),
    "bomb as settings": (with_files({"flagdiff.toml": b" " * (3 << 20)}), "more than 2 MB"),
    "bomb in a run": (with_run({CALLS: b" " * (3 << 20)}), "more than 2 MB"),
    "bomb under raised limits": (with_files({"flagdiff.toml": RAISED, "runs/on.zip": SWELLS}), "more than 2 MB"),
    "outside file": (with_files({"flagdiff.toml": b'descriptor_set = "../../x"'}), "not in the export"),
    "outside document": (with_files({"flagdiff.toml": b'openapi = "../../x"'}), "not in the export"),
    "bad settings": (with_files({"flagdiff.toml": b"tolerence = 1"}), "flagdiff.toml: unknown key"),
    "bad baseline": (with_files({"flagdiff.baseline.json": b"{"}), "not a valid baseline"),
    "bad report": (with_files({"history/1/report.json": b"{}"}), "not a flagdiff report"),
    "run cut off": (with_files({"runs/on.zip": SOUND["runs/on.zip"][:-50]}), "runs/on.zip: "),
    "bad calls": (with_run({CALLS: b'[{"method": 1}]'}), "runs/on.zip/calls/"),
    "bad parts": (with_run({"parts.json": b'[{"calls": 1}]'}), "runs/on.zip: "),
    "no parts": (with_run({"parts.json": b"[]"}), "not a captured run"),
    "newer export": (with_files({}, version=2, name=[]), "version 2 is from a newer flagdiff"),
    "newer run": (with_run({"flagdiff-run.json": b'{"version": 2}'}), "version 2 is from a newer flagdiff"),
    "newer history": (with_files({"history/1/entry.json": b'{"version": 2}'}), "version 2 is from a newer flagdiff"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_export_is_refused_and_changes_nothing(tmp_path, case):
    data, message = BAD[case]
    projects = Projects(tmp_path / "home/projects")
    projects.import_(SAMPLE)
    (bad := tmp_path / "bad.zip").write_bytes(data)
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    limits = Limits(file_mb=2, body_mb=2) if "bomb" in case else Limits()
    with pytest.raises(FlagdiffError) as refusal:
        projects.import_(bad, replace=True, limits=limits)
    assert message in str(refusal.value)
    assert str(refusal.value).startswith(str(bad))
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_a_project_is_replaced_only_when_asked(tmp_path):
    projects = Projects(tmp_path)
    (mine := projects.create("sample").folder / "notes.txt").write_text("mine")
    with pytest.raises(FlagdiffError, match='already has "sample"'):
        projects.import_(SAMPLE)
    assert projects.import_(SAMPLE, "theirs").labels() == ["off", "on"]
    assert mine.exists()
    assert projects.import_(SAMPLE, replace=True).labels() == ["off", "on"]
    assert not mine.exists()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["sample", "theirs"]


def test_a_folder_that_is_no_project_is_neither_replaced_nor_deleted(tmp_path):
    (tmp_path / "sample").mkdir()
    with pytest.raises(FlagdiffError, match="already has"):
        Projects(tmp_path).import_(SAMPLE, replace=True)
    with pytest.raises(FlagdiffError, match="has no project"):
        Projects(tmp_path).delete("sample")
    assert (tmp_path / "sample").is_dir()


def test_a_newer_project_is_refused(tmp_path):
    (Projects(tmp_path).create("p").folder / "project.json").write_text('{"version": 2}')
    with pytest.raises(FlagdiffError, match=r"project\.json: version 2 is from a newer flagdiff"):
        Projects(tmp_path).open("p")


def test_a_descriptor_set_and_a_blueprint_travel_with_the_project(tmp_path):
    descriptors = FileDescriptorSet(file=[FileDescriptorProto(name="a.proto")]).SerializeToString()
    (tmp_path / "api.pb").write_bytes(descriptors)
    (config := tmp_path / "flagdiff.toml").write_text('descriptor_set = "api.pb"')
    blueprint = '{"tokenizeConfig": {}}'
    (Projects(tmp_path / "mine").create("p", config=config).folder / "blueprint.json").write_text(blueprint)
    Projects(tmp_path / "mine").export("p", tmp_path / "p.zip")
    theirs = Projects(tmp_path / "theirs").import_(tmp_path / "p.zip")
    assert theirs.settings().descriptor_set == str(copy := theirs.folder / "descriptor_set.pb")
    assert (copy.read_bytes(), (theirs.folder / "blueprint.json").read_text()) == (descriptors, blueprint)
