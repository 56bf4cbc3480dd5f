"""How often the look of a string misleads, in either direction."""

import builtins
import http
import random
import string

import pytest

from flagdiff.shapes import ids

LOWER, UPPER, DIGITS = string.ascii_lowercase, string.ascii_uppercase, string.digits


@pytest.mark.parametrize(
    ("alphabet", "length", "evidence"),
    [
        ("0123456789abcdef", 8, False),
        (LOWER + DIGITS, 10, False),
        (UPPER + DIGITS, 8, False),
        (LOWER + UPPER + DIGITS + "-_", 21, False),
        (LOWER + UPPER + DIGITS + "+/", 44, False),
        (LOWER + DIGITS, 6, True),
    ],
)
def test_random_strings_are_recognised(alphabet, length, evidence):
    chance = random.Random(length)
    pairs = [["".join(chance.choices(alphabet, k=length)) for _ in "xy"] for _ in range(500)]
    assert sum(ids.same_generator(x, y, evidence=evidence) for x, y in pairs) >= 0.98 * len(pairs)


@pytest.mark.parametrize("evidence", [False, True])
def test_names_that_people_wrote_are_not(evidence):
    names = sorted({*(status.name for status in http.HTTPStatus), *(name for name in dir(builtins) if name[0] != "_")})
    pairs = [(x, y) for x in names for y in names if x < y and len(x) == len(y)]
    assert sum(ids.same_generator(x, y, evidence=evidence) for x, y in pairs) <= 0.005 * len(pairs)
