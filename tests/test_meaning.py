"""Comparing prose by meaning. The tests marked `model` fetch the real one; `make test-model` runs them."""

import subprocess
import sys

import pytest
from support import blocking, compare, noise

import flagdiff

TEXT = "Your order has been shipped and will arrive in 3 days."


def judged(tmp_path, text, **options):
    report = compare(tmp_path, {"text": TEXT}, {"text": text}, **({"semantic": True} | options))
    return "mismatch" if blocking(report) else "divergent" if report.findings else noise(report)["text"]


@pytest.mark.model
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Your order has shipped, and it will arrive in three days.", "meaning"),
        ("The parcel is on its way and should reach you within 3 days.", "divergent"),
        ("Your order has not been shipped and will arrive in 3 days.", "mismatch"),
        ("Your order has been shipped and will arrive in 8 days.", "mismatch"),
        ("Your order has been shipped and will arrive in five days.", "mismatch"),
        ("Penguins huddle in groups of 3 to keep warm.", "mismatch"),
    ],
)
def test_bands(tmp_path, text, expected):
    assert judged(tmp_path, text, config="[semantic]\ndivergent = 0.6") == expected


@pytest.mark.model
def test_a_rule_a_folder_and_own_bounds(tmp_path):
    from huggingface_hub import hf_hub_download

    (tmp_path / "model").mkdir()
    for name in ("tokenizer.json", "onnx/model.onnx"):
        (tmp_path / "model" / name.rpartition("/")[2]).symlink_to(hf_hub_download("Xenova/all-MiniLM-L6-v2", name))
    config = '[semantic]\nmodel = "model"\nmatch = 0.5\ndivergent = 0.4\n[[rule]]\nfield = "text"\nsemantic = true'
    assert (
        judged(tmp_path, "The parcel is on its way and should reach you within 3 days.", config=config, semantic=False)
        == "meaning"
    )


@pytest.mark.model
def test_short_values_stay_exact_and_a_score_is_reported(tmp_path):
    report = compare(
        tmp_path,
        {"state": "Shipped", "text": TEXT},
        {"state": "shipped", "text": TEXT.replace("3", "4")},
        semantic=True,
    )
    assert [(one.field, one.blocking, one.score and one.score > 0.7) for one in report.findings] == [
        ("state", True, None),
        ("text", True, True),
    ]


def test_a_folder_without_a_model(tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(flagdiff.FlagdiffError, match=r"empty: a model's folder holds tokenizer\.json"):
        judged(tmp_path, "x", config='[semantic]\nmodel = "empty"')


def test_without_the_extra_the_command_says_what_to_install():
    code = "import sys; sys.modules['onnxruntime'] = None; from flagdiff.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "compare", "a", "b", "--semantic"], capture_output=True, text=True, check=False
    )
    assert (done.returncode, 'pip install ".[semantic]"' in done.stderr) == (2, True)
