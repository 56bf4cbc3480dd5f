"""What is told at a glance is what the principles would find."""

import random
import uuid
from datetime import timedelta

import pytest
from support import SIDES, call, compare

from flagdiff.comparison.judge import glance


def suite(seed, side):
    """Each field is of one sort in every run, and now and then goes wrong or stands still in one."""
    plan, chance = random.Random(seed), random.Random(f"{seed} {side}")
    own, shared = ([str(uuid.UUID(int=one.getrandbits(128))) for _ in range(40)] for one in (chance, plan))

    def value(sort, second, turn):
        now = SIDES[side][0] + timedelta(seconds=second + chance.choice([0.1, 0.2, 0.9]))
        still = (SIDES["off" if side == "control" else side][0] + timedelta(seconds=second + 0.5)).isoformat()
        sorts = [own[turn], own[turn % 3], shared[turn], now.isoformat(), still, now.isoformat(" ")]
        return chance.choice(sorts) if chance.random() < 0.1 else sorts[sort]

    calls = []
    for second in range(6):
        keys = ["id", "requestId", "ownerId", "at", "until"]
        body = {key: value(plan.randrange(5), second, 5 * second + n) for n, key in enumerate(keys)}
        target = plan.choice(["GET /a", "GET /b", "POST /a", f"GET /a/{own[0]}"])
        sent = {"at": value(plan.randrange(5), second, second)} if target.startswith("POST") else None
        calls.append(call(target, body, send=sent))
    return calls


@pytest.mark.parametrize("seed", range(20))
def test_the_report_is_the_same_without_it(tmp_path, monkeypatch, seed):
    runs, control = (suite(seed, "off"), suite(seed, "on")), suite(seed, "control") if seed % 2 else None
    quick = compare(tmp_path, *runs, control=control).comparisons[0]
    monkeypatch.setattr(glance, "explain", lambda case: None)
    assert quick == compare(tmp_path, *runs, control=control).comparisons[0]
    assert quick.noise
