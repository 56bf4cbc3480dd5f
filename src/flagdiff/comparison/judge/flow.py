"""Flow: the runs are the same but for a one-to-one renaming of what the test made up and the server minted."""

from contextlib import suppress
from typing import Any

from flagdiff.comparison.judge import look
from flagdiff.comparison.judge.grounds import Breach, Case, Evidence, Grounds
from flagdiff.comparison.observe.observation import VALUE
from flagdiff.comparison.profile import references
from flagdiff.comparison.profile.variation import REFERENCES
from flagdiff.model.fields import Step
from flagdiff.model.values import spelled
from flagdiff.shapes import ids, times
from flagdiff.shapes.names import folded
from flagdiff.shapes.randomness import odds
from flagdiff.shapes.secrets import Mask

CROSSED = Breach("reference_changed", family=REFERENCES)

_is_secret = Mask().is_secret
_BEYOND_CHANCE = 4  # digits, from which two numbers that equal a pair of ids are those ids
_MET_BY_CHANCE = 6  # characters, with which some id of a test may start or end
_A_DIGEST = 16  # characters, which no time or size in an ETag has
_A_CODE = 6  # digits, which a sentence has in a row for a one-time code, and hardly for an amount


def made_up(x: Any, y: Any, case: Case, inside: bool) -> Grounds:
    """Each side returns what it sent. A value that a response showed before any request did is the server's."""
    both = spelled(x), spelled(y)
    use, origin, call = case.flow.uses.get(both), case.flow.origins.get(both), case.pair.before
    if use is None or use.made_up > call.started + (call.ms or 0) / 1000 or (origin and origin.started < use.started):
        return None
    addressed = case.field.name.id and (
        "path" in use.parts or "claim" in use.parts or any(k.endswith("id") for k in use.keys)
    )
    telling = min(map(len, both)) >= (3 if inside or not both[0].isdecimal() else _BEYOND_CHANCE)
    if telling or addressed or folded(case.field.key) in use.keys or (inside and "path" in use.parts):
        return Evidence("echo", f"sent with {use.route}" if use.route else "each run's own address")
    return None


def echoed(case: Case) -> Evidence | None:
    """For a boolean, which says nothing of other keys or other tests."""
    both = spelled(case.difference.before), spelled(case.difference.after)
    sent = case.test.sent_under(folded(case.field.key), case.pair.before.index) if case.test.has_sent else []
    return (
        Evidence("echo", "sent by this test, under this key")
        if any((one.before, one.after) == both for one in sent)
        else None
    )


def was_sent(value: Any, case: Case) -> bool:
    """Whether a write of both runs sent this very value under this key."""
    return (folded(case.field.key), spelled(value)) in case.test.observation.sent_alike


def minted(x: Any, y: Any, case: Case, inside: bool) -> Grounds:
    if type(x) is float or type(y) is float:
        return None
    if _is_shortened(x, y, case, inside):
        return Evidence("id", "the start or the end of a generated value")
    if inside and look.are_shards(x, y, case):
        return Evidence("id", "a folder for generated files", True)
    if type(x) is int or (x.isdecimal() and y.isdecimal()):
        return _number(spelled(x), spelled(y), case, inside)
    if " " in x and not inside and not ids.are_blobs(x, y):  # prose is judged by its parts
        return None
    origin, use = case.flow.origins.get((x, y)), case.flow.uses.get((x, y))
    if origin and origin.entities:
        return _number(x, y, case, inside)
    flowed = bool(origin and use and origin.started < use.started)
    whole = (spelled(case.difference.before), spelled(case.difference.after)) if inside else (x, y)
    hinted = bool(use or whole in case.flow.uses or ((origin or whole in case.flow.origins) and len(x) >= 6))
    if not (ids.are_uuids(x, y) or look.is_generated(x, y, case, hinted=hinted)):
        if other := look.another_shape(x, y, case, inside, used=bool(use)):
            parts = ids.differing_parts(x, y) if type(other) is Evidence else []
            is_a_digest = any(len(a) >= _A_DIGEST and ids.looks_generated(a) for a, _ in parts)
            return CROSSED if is_a_digest and not case.test.renaming.allows(x, y) else other
        if not (flowed and use and _are_codes(x, y, "path" in use.parts)):
            is_an_id = not inside and y in case.flow.later and (case.field.name.id or ids.blur(x) != x)
            return CROSSED if is_an_id and _is_crossed(x, y, case) else None
    reason = "token" if look.is_token(x, case, inside) else "id"
    parts = ids.differing_parts(x, y) if case.controls and len(x) != 36 else []
    steady = [both for both in parts if len(both[0]) >= 6 and case.is_steady(both[0])] or [(x, y)] * case.is_steady(x)
    if steady and not (flowed and all(_are_serials(*both) for both in steady)):
        return Breach("value_changed")
    if was_sent(x, case):
        return CROSSED
    if _is_crossed(x, y, case) and ids.sort_of(x) != "JWT":
        return CROSSED
    if flowed and origin:
        return Evidence(reason, f"created by {origin.route}, then requested")
    if use:
        return Evidence(reason, f"handed out, then sent with {use.route}")
    if case.difference.alone and not origin and not case.controls:
        return Breach("value_changed", chance=True)
    return Evidence(reason, f"returned by {origin.route}, and looks generated" if origin else "looks generated", True)


def _is_shortened(x: Any, y: Any, case: Case, inside: bool) -> bool:
    """Three characters are a part of something only within a text."""
    is_short = type(x) is str and len(x) in references.SHORT and (inside or len(x) > 3)
    return is_short and y in case.test.shortened.get(x, ()) and not case.is_steady(x)


def _are_codes(x: str, y: str, addressed: bool) -> bool:
    """Of two texts that a write returned and a request sent: they differ only in parts that are no plain words."""
    parts = ids.differing_parts(x, y)
    addressed = addressed and all((a + b).isalpha() for a, b in parts)  # else the code beside the words is the id
    return (
        bool(parts)
        and ids.could_answer(x, y)
        and x.lower() != y.lower()
        and (addressed or all(not (a + b).isalpha() or (len(a) == len(b) and odds(a) + odds(b) > -2) for a, b in parts))
    )


def _are_serials(x: str, y: str) -> bool:
    """Two fresh databases hand out the same serial numbers, so a control that agrees on one shows nothing."""
    return all((a + b).isdecimal() and a[0] != "0" != b[0] for a, b in ids.differing_parts(x, y) or [("x", "")])


def _is_crossed(x: str, y: str, case: Case) -> bool:
    test, steps = case.test, case.difference.steps
    if not references.allows(test.renaming, x, y) or x in test.observation.shared or y in test.observation.shared:
        return True
    if (x, y) in test.profile.made_twice and case.pair.writes:
        return True
    if len(x) > _MET_BY_CHANCE and len(x) != 36 and y not in test.shortened.get(x, (y,)):
        return True
    if y not in ({sent.after for sent in test.sent_for(case.pair, x)} or {y}):  # this very call named another
        return True
    # Items that only their own ids tell apart are lined up by position, so those ids prove nothing.
    is_an_items_own = Step.ID in steps[-1:] or Step.ITEM in steps[-2 if case.field.name.own_id else -1 :]
    is_shared = case.pair.writes and len(case.flow.earlier.get(y, ())) > 2
    if is_shared and (_is_secret(case.field.key) or look.is_token(x, case, True)):
        return True  # logins that each had their own token now share one
    known = case.flow.partners.get(x, (y,))
    return y not in known and y in case.flow.later and not is_an_items_own and not test.on_another_worker


def _number(x: str, y: str, case: Case, inside: bool) -> Grounds:
    """A small number is many things at once, so its place must also be one for ids."""
    flow, name, key = case.flow, case.field.name, folded(case.field.key)
    text = spelled(case.difference.before).lower()
    code = flow.uses.get((x, y)) if inside and " " in text and len(x) == len(y) >= _A_CODE else None
    bare = x.lstrip("0") or "0", y.lstrip("0") or "0"
    is_long = min(len(x), len(y)) >= _BEYOND_CHANCE and min(map(len, bare)) > 1
    if inside and len(x) - len(y) in (0, len(bare[0]) - len(bare[1])):  # else it has lost or gained its padding
        x, y = bare
    origin, use = flow.origins.get((x, y)), flow.uses.get((x, y))
    if not case.test.renaming.allows(x, y) and flow.is_id((x, case.test.renaming.forward.get(x, ""))):
        return CROSSED
    named = {one.after for one in case.test.sent_for(case.pair, x) if one.key == key}
    if name.id and not (name.own_id or inside) and y not in (named or {y}):  # this very call named another
        return CROSSED
    if not (origin and flow.is_id((x, y))):
        if code and "path" not in code.parts:
            return Evidence("token", f"a code in a text, then sent with {code.route}", True)
        listed = name.own_id and case.difference.row[:1] not in ("", "#") and use and "path" in use.parts
        return Evidence("id", "the id of a listed row, then requested", True) if listed and not inside else None
    if case.difference in case.test.second_numbers or (was_sent(x, case) and not use):
        return CROSSED
    if inside:
        whole = flow.origins.get((spelled(case.difference.before), spelled(case.difference.after)))
        is_an_id = whole is not None and any(key.endswith("id") for key in whole.keys)
        fits = is_an_id or "/" in text or "=" in text or any(entity in text for entity in origin.entities)
    else:
        is_anothers = name.entity in flow.entities and origin.entities and name.entity not in origin.entities
        fits = (name.id and not is_anothers) or name.entity in origin.entities or key in origin.keys | flow.id_keys
    if not (fits or is_long or case.movement() or _holds_only_ids(case)):
        return Breach("value_changed", chance=True)
    if use and origin.started < use.started:
        return Evidence("id", f"created by {origin.route}, then requested")
    if origin.surely or (case.test.is_a_control and origin.started < case.pair.before.started):
        return Evidence("id", f"created by {origin.route}")
    return Evidence("id", f"a new entity's number, first seen in {origin.route}", True)


def _holds_only_ids(case: Case) -> bool:
    between = case.test.profile.variation.between.get((case.pair.route, case.difference.steps, VALUE))
    return bool(between and len(between.samples) > 1) and all(
        case.flow.is_id((spelled(x), spelled(y))) for x, y in (between.samples if between else ())
    )


def points_elsewhere(case: Case) -> bool:
    """Whether an id's place has a known id in the earlier run, and something else than its partner in the later."""
    x, y = spelled(case.difference.before), spelled(case.difference.after)
    return case.field.name.id and y not in case.flow.partners.get(x, (y,))


def is_anothers_new_id(case: Case) -> bool:
    """Where numbers became UUIDs or the like: a write gave this one to the entity of another number."""
    x, y = case.difference.before, case.difference.after
    numbers = case.flow.earlier.get(y) if type(x) is int and type(y) is str and ids.looks_generated(y) else None
    return bool(numbers) and str(x) not in (numbers or ()) and not case.test.on_another_worker


def expected(case: Case) -> Any:
    """Where the earlier run got back what it sent under this key: what the later run sent in its place. Else None."""
    x, key = case.difference.before, folded(case.field.key)
    if type(x) not in (str, int, float):
        return None
    stamps = times.of_value(x)
    for sent in case.test.sent_under(key, case.pair.before.index):
        ours = times.of_value(sent.before) if stamps else ()
        if sent.before == spelled(x) or (ours and abs(ours[0].instant - stamps[0].instant) < 0.00099):
            with suppress(ValueError):
                return (
                    None
                    if (sent.before, sent.after) in case.flow.origins and key.endswith("id")
                    else type(x)(sent.after)
                )
    return None
