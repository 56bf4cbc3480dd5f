"""A text that moves by itself keeps its frame: the words that the old backend held, and what joins them."""

import re
from collections.abc import Iterable
from itertools import pairwise, takewhile

from flagdiff.bodies import base64_text
from flagdiff.comparison.judge import clock, look
from flagdiff.comparison.judge.grounds import Case, Evidence
from flagdiff.comparison.profile.flow import Flow
from flagdiff.shapes import ids, times

_WORD = re.compile(r"[^\W_]+")
_CODE = re.compile(r"(?=\D*\d).{12,}").fullmatch
_SHORT = 2  # characters, which two random texts share by chance
_FEW = 3  # words


def is_kept(x: str, y: str, one: str, other: str, case: Case) -> bool:
    """`x` and `y` are the two runs' texts, and `one` and `other` two of the old backend's."""
    if all(inner := [base64_text.inside(text) or "" for text in (x, y, one, other)]):
        x, y, one, other = inner
    if ids.is_missing(y) and not any(map(ids.is_missing, (x, one, other))):
        return False
    if (look.keeps_format(one, other) and not look.keeps_format(x, y)) or not _keeps_its_widths(x, y, one, other):
        return False
    now = case.pair.before.started
    y, other = _renamed_back(y, x, case.flow, now), _renamed_back(other, one, case.test.profile.control_flow, now)
    y = _timed_back(y, x, case)
    if one == other:
        return x == y
    ours, theirs, first, second = map(_WORD.findall, (x, y, one, other))
    if sorted(first) == sorted(second) and first != second:  # a set, spelled out in any order
        return sorted(ours) == sorted(theirs)
    shared = set(first) & set(second)
    frame = _frame(x, first, second, case)
    if 3 * len(frame) < len(ours) < 2 * x.count(" ") + 2:  # what sentences share by chance
        return x == one or 3 * sum(word in shared for word in first) < len(first)  # else they are of another mould
    rest = iter(theirs)
    if not all(word in rest for word in frame):
        return False
    held = {"", *set(frame).intersection(theirs)}
    joints = {joint for joint in _joints(x) & _joints(one) & _joints(other) if {joint[0], joint[2]} <= held}
    free = max(map(len, (ours, first, second))) - len(frame)
    least = min(map(len, (ours, first, second))) > len(frame)
    return joints <= _joints(y) and (not frame or least <= len(theirs) - len(frame) <= 2 * free + (" " not in x) * 4)


def _frame(x: str, first: list[str], second: list[str], case: Case) -> list[str]:
    """A short word may be shared by chance, but not in a prefix or a suffix, nor as a name or after one."""
    ours, shared = _WORD.findall(x), set(first) & set(second)
    placed = {*_alike(first, second), *_alike(reversed(first), reversed(second))}
    placed |= {word for name, word in set(pairwise(first)) & set(pairwise(second)) if len(name) > _SHORT}
    placed.update(re.findall(r"\b([A-Za-z]\w*)=\w", x))
    is_plain = " " in x or len(ours) <= _FEW
    free_after = case.test.profile.variation.free_after
    return [
        word
        for before, word in pairwise(["", *ours])
        if word in shared
        if len(word) > _SHORT or is_plain or (word in placed and (case.field.key, before) not in free_after)
    ]


def _alike(first: Iterable[str], second: Iterable[str]) -> list[str]:
    """The words with which both start, if they are beyond chance."""
    found = [word for word, _ in takewhile(lambda both: both[0] == both[1], zip(first, second, strict=False))]
    return found * (any(len(word) > _SHORT for word in found) or len("".join(found)) >= 2 * _SHORT)


def _keeps_its_widths(x: str, y: str, one: str, other: str) -> bool:
    """A code that has one length on the old backend stays about as long, as a whole text or as a word of one."""
    words = [text.split() for text in (x, y, one, other)]
    codes: list[tuple[str, ...]] = list(zip(*words, strict=True)) if len(set(map(len, words))) == 1 else []
    if " " not in one or ids.are_blobs(one, other):
        codes.append((x, y, one, other))
    return not any(
        len(c) == len(d) and _CODE(c) and not ids.are_coined(c, d, shared=1) and 5 * abs(len(a) - len(b)) > len(a)
        for a, b, c, d in codes
    )


def _joints(text: str) -> set[tuple[str, str, str]]:
    """What stands between two words, or between a word and an end, with those words."""
    parts = ["", *re.split(f"({_WORD.pattern})", text), ""]
    return set(zip(parts[::2], parts[1::2], parts[2::2], strict=False))


def _renamed_back(text: str, earlier: str, known: Flow, now: float) -> str:
    """With the earlier run's generated words for its own. They are not free, and they show no variation."""
    for ours, theirs in known.phrases_in(earlier):
        if known.uses[ours, theirs].made_up <= now and text.count(theirs) == earlier.count(ours):
            text = text.replace(theirs, ours)
    back = {own: word for word in ids.PARTS.findall(earlier) if len(word) > 3 for own in known.partners.get(word, ())}
    return ids.PARTS.sub(lambda found: back.get(found[0], found[0]), text) if back else text


def _timed_back(text: str, earlier: str, case: Case) -> str:
    """With the earlier run's times for those that the clock explains. A control may share their hour or minute."""
    ours, theirs = times.WITHIN_TEXT.split(earlier), times.WITHIN_TEXT.split(text)
    for at in range(1, len(ours), 2) if len(ours) == len(theirs) else ():
        if type(clock.explain(ours[at], theirs[at], case, True)) is Evidence:
            theirs[at] = ours[at]
    return "".join(theirs)
