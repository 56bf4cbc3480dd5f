"""Look, the last resort: whether two texts were drawn from one generator, by what the field's values look like."""

import re
from typing import Any

from flagdiff.bodies import base64_text
from flagdiff.comparison.judge.grounds import Breach, Case, Evidence, Grounds
from flagdiff.comparison.observe.observation import VALUE
from flagdiff.comparison.profile.variation import SHORT_ID, last_keys
from flagdiff.model.fields import words
from flagdiff.model.values import spelled, type_name
from flagdiff.shapes import ids, times
from flagdiff.shapes.names import folded
from flagdiff.shapes.randomness import alphabet, odds

ANOTHER_CURSOR = Breach("format_changed", "another sort of cursor or request id", notice=True)

_CODED = re.compile(r"(?=.*\d)(?=.*[a-z])[\w.~+=-]{16,}", re.IGNORECASE).fullmatch
_LINK = re.compile(r"://|^/[a-z]+\d?/|\?\w+=").search
_WORDS = -12  # bits, below which two draws are words beyond doubt
_MANY_DIGITS = 5  # as a port or a count of bytes has, and few prices
_SHARD, _MIXED_SHARDS = re.compile(r"[0-9a-f]{2}").fullmatch, re.compile(r"/(\d[a-f]|[a-f]\d)(?=/)").findall
_LONGEST_CODE = 32
_PLACEHOLDER = re.compile(r"(undefined|null|none|nan|0|-1|)", re.IGNORECASE).fullmatch


def is_generated(x: str, y: str, case: Case, *, hinted: bool) -> bool:
    """`hinted` by the flow; or by the field's other values, which is how a short draw that spells a word passes."""
    if x.lower() == y.lower():
        return False
    if len(x) != 36 and base64_text.inside(x) and base64_text.inside(y):  # the text inside decides
        return False
    if ids.same_generator(x, y, evidence=False) or ids.are_blobs(x, y):
        return True
    if len(x) == len(y) <= 2 * SHORT_ID and (x + y).isalnum() and not (x + y).isalpha():
        hinted = hinted or (x[:SHORT_ID], y[:SHORT_ID]) in case.test.profile.variation.starts
    origin, random = case.flow.origins.get((x, y)), case.test.profile.variation.random
    keys = random.keys() & {folded(case.field.key), *(origin.keys if origin else ())}  # wherever it turns up
    if origin and ids.are_codes(x, y) and any((key, len(x)) in case.flow.coded for key in origin.keys):
        return True
    if origin and ids.are_coined(x, y, shared=1):  # a write gives each thing a name like it
        return bool(keys)
    is_like_the_draws = any(
        len(x) == length and alphabet(x + y) <= size for key in keys for length, size in random[key]
    )
    if is_like_the_draws and ids.may_be_drawn(x, y) and odds(x) + odds(y) > _WORDS:
        return True
    return bool(hinted or keys) and ids.same_generator(x, y, evidence=True)


def are_shards(x: Any, y: Any, case: Case) -> bool:
    """Two digits of hex that spread generated files over folders. Others of the field show them to be no month."""
    text = case.difference.before
    if not (type(x) is str and _SHARD(x) and _SHARD(y) and f"/{x}/" in text) or case.is_steady(f"/{x}/"):
        return False
    mixed = {found for both in _samples(case) for side in both for found in _MIXED_SHARDS(str(side))}
    return len(mixed) > 1 and ids.blur(text) != text


def another_shape(x: str, y: str, case: Case, inside: bool, *, used: bool) -> Grounds:
    """Of two texts that are not of one generator. Callers keep ids, and only pass cursors and request ids on."""
    if base64_text.inside(x) and base64_text.inside(y):
        return None
    opaque = [ids.looks_generated(side) or bool(re.search(r"\d[A-Za-z]+\d", side)) for side in (x, y)]
    is_a_parameter = case.name is not case.field.name and used and not case.name.id
    is_passed_on = is_a_parameter and (case.name.passing or case.field.name.passing) if inside else case.name.passing
    if is_passed_on and not _PLACEHOLDER(y) and not _LINK(x) and (used or all(opaque) or all(map(_CODED, (x, y)))):
        if x.lower() != y.lower() and _layout(x) == _layout(y):
            return Evidence("token", "a cursor or a request id, of the same layout", True)
        return ANOTHER_CURSOR
    prefixes = ids.prefix_of(x), ids.prefix_of(y)
    tails = x[len(prefixes[0]) :], y[len(prefixes[1]) :]
    has_another_prefix = prefixes[0] != prefixes[1] and all(
        tail.isalnum() and ids.looks_generated(tail) for tail in tails
    )
    return Breach("format_changed") if ids.sort_of(x) != ids.sort_of(y) or has_another_prefix else None


def _layout(text: str) -> str:
    return re.sub(r"[^\W_]+", "x", text) + ("" if re.search(r"[\W_]", text) else str(len(text) // 4))


def is_token(x: str, case: Case, inside: bool) -> bool:
    """Only the word for it: tokens and ids are checked alike."""
    name = case.field.name
    if (name.passing and not inside) or (sort := ids.sort_of(x)) == "JWT":
        return True
    return not name.id and len(x) != 24 and (sort.endswith("hex") if sort else len(x) > 30)


def keeps_format(x: Any, y: Any) -> bool:
    """What must hold of a value that is allowed to move."""
    if type_name(x) != type_name(y):
        return False
    if type(x) is not str:
        return True
    left, right = ({(stamp.spelling, stamp.zone) for stamp in times.readings(side)} for side in (x, y))
    same_sort = ids.sort_of(x) == ids.sort_of(y) or ids.same_generator(x, y, evidence=True)
    same_sort = same_sort and bool(times.measured(x)) == bool(times.measured(y))
    return bool(x) == bool(y) and same_sort and (left == right or not left.isdisjoint(right))


def may_be_chance(case: Case) -> bool:
    """Too little to excuse a difference, and enough to doubt it. Nobody would choose what differs, or none repeats."""
    one = case.difference
    parts = [] if times.of_value(one.before) else ids.differing_parts(spelled(one.before), spelled(one.after))
    is_a_set = type(one.before) is str and sorted(a for a, _ in parts) == sorted(b for _, b in parts)
    if parts and (is_a_set or all(_are_unguessable(*both) for both in parts)):
        return True
    some = _samples(case)
    for are_unrelated in (_share_no_word, _differ_in_codes):
        unrelated = [(x, y) for x, y in some if type(x) is type(y) is str and are_unrelated(x, y)]
        if unrelated[:1] == some[:1] and min(len({*side}) for side in zip(*unrelated, strict=True)) >= 3:
            return True
    return False


def _samples(case: Case) -> list[tuple[Any, Any]]:
    """These two values, and then others in which the runs differ in this field. An error's are those of its route."""
    one, variation = case.difference, case.test.profile.variation
    between = variation.between.get((case.pair.route, one.steps, VALUE))
    pooled = variation.by_last_keys.get(last_keys(one.steps)) if str(case.pair.before.status) < "4" else None
    return [(one.before, one.after), *(pooled or (between.samples if between else []))[:20]]


def _share_no_word(x: str, y: str) -> bool:
    return set(words(x)).isdisjoint(words(y))


def _differ_in_codes(x: str, y: str) -> bool:
    parts = ids.differing_parts(x, y) if len(x) <= _LONGEST_CODE and " " not in x else []
    are_codes = all(len(a) == len(b) > 2 and not (a + b).isalpha() for a, b in parts)
    return are_codes and not all((a + b).isdecimal() for a, b in parts)


def _are_unguessable(a: str, b: str) -> bool:
    if (a + b).isdecimal():
        return min(len(a.strip("0")), len(b.strip("0"))) >= _MANY_DIGITS and a[:-1].strip("0") != b[:-1].strip("0")
    return ids.may_be_drawn(a, b) and not (a + b).isalpha()
