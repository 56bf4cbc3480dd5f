import random

import pytest
from fuzz import check, mutated, targets
from made import trace, write, zipped

import flagdiff

TARGETS = targets()


@pytest.mark.parametrize("number", range(len(TARGETS)))
def test_damage_ends_in_a_report_or_a_plain_error(tmp_path, number):
    target, chance = TARGETS[number], random.Random(number)
    codes = {check(target, mutated(target.seed, chance), tmp_path) for _ in range(20)}
    assert codes - {0}, "no damage was noticed, so this target reaches no reader"


def test_no_damaged_byte_of_a_trace_hides_its_difference(tmp_path):
    for side in ("off", "on"):
        write(tmp_path / side / "same/trace.zip", zipped(trace(1, title="same")))
    write(tmp_path / "off/differs/trace.zip", zipped(trace({"n": 1})))
    sound = zipped(trace({"n": 2}))
    for at, byte in enumerate(sound):
        write(tmp_path / "on/differs/trace.zip", sound[:at] + bytes([byte ^ 1]) + sound[at + 1 :])
        try:
            verdict = flagdiff.compare(tmp_path / "off", tmp_path / "on").verdict
        except flagdiff.FlagdiffError:
            verdict = "error"
        assert verdict != "pass", at
