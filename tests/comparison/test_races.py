"""A field that a job fills in a moment after it starts. What one test shows of it holds in the others."""

import random
import uuid

import pytest
from support import blocking, call, write_har

import flagdiff


def found(folder, **sides):
    """For each side and test, whether each answer of a job has its runner yet. The last answer ends the poll."""
    for side, tests in sides.items():
        chance = random.Random(side)
        for n, answers in enumerate(tests.split()):
            job, runner = (str(uuid.UUID(int=chance.getrandbits(128), version=4)) for _ in range(2))
            states = ("queued", "queued", "running", "done")[-len(answers) :]
            calls = [
                call(f"GET /jobs/{job}", {"state": state, "runner": f"/runners/{runner}" if has == "+" else None})
                for state, has in zip(states, answers, strict=True)
            ]
            write_har(folder / side / f"test{n}.har", calls, side)
    return sorted(
        set(
            blocking(
                flagdiff.compare(folder / "off", folder / "on", control=sides.get("control") and folder / "control")
            )
        )
    )


@pytest.mark.parametrize(("on", "passes"), [("++ +- ++ ++", True), ("+- +- +- +-", False)])
def test_a_null_in_one_control_excuses_about_as_many_in_other_tests(tmp_path, on, passes):
    assert (not found(tmp_path, off="++ ++ ++ ++", control="+- ++ ++ ++", on=on)) == passes


@pytest.mark.parametrize(("on", "passes"), [("-++", True), ("--+", False), ("---", False), ("--++", False)])
def test_only_the_first_answer_may_be_too_early_for_an_id(tmp_path, on, passes):
    assert (not found(tmp_path, off="+++", on=on)) == passes
