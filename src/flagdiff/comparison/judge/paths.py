"""Whether two calls whose paths differ stand as a pair."""

import re
from collections.abc import Iterator

from flagdiff.comparison.observe.observation import Both, Lone, Pair
from flagdiff.comparison.options import Options
from flagdiff.comparison.pairing import routes
from flagdiff.comparison.profile.profile import Profile
from flagdiff.model.fields import Step
from flagdiff.shapes import ids


def is_renamed(both: Both, pair: Pair, profile: Profile) -> bool:
    """Whether two segments of a path are one generated value, or hold one, as `Orders(7)` and `7:cancel` do."""
    x, y = both
    use, parts = profile.flow.uses.get(both), ids.differing_parts(x, y)
    if (
        both in profile.flow.origins
        or (use and use.parts != {"doubt"})
        or (parts and all(map(profile.flow.is_id, parts)))
    ):
        return True
    moves_in_a_control = any(sent.before == x for control in pair.controls for sent in control.sent)
    if moves_in_a_control and ids.could_answer(x, y):
        return True
    hinted = len(parts) != 1 or parts[0] != both or any(map(routes.looks_like_an_id, both))
    return bool(parts) and all(len(a) > 5 and ids.same_generator(a, b, evidence=hinted) for a, b in parts)


def redirected_apart(pair: Pair, profile: Profile) -> Iterator[Both]:
    """Numbers of two different pages that the runs were sent to. What those pages differ in follows from that."""
    for one in pair.differences if 300 <= _code(pair.before.status) < 400 else ():
        if one.steps == (Step.HEADER, "location") and one.before and one.after:
            is_steady = pair.controls and all(
                other.steps != one.steps for control in pair.controls for other in control.differences
            )
            parts = ids.differing_parts(*(re.sub(r"\w+://[^/]*", "", side) for side in (one.before, one.after)))
            yield from (both for both in parts if is_steady and not profile.flow.is_id(both))


def _code(status: int | str) -> int:
    return status if isinstance(status, int) else 0


def move(pair: Pair, profile: Profile, options: Options) -> Both | None:
    """One route with another prefix is another route. Several have moved, and so has one that the settings name."""
    if not (prefixes := routes.prefixes(*pair.paths)):
        return None
    stated = any(pair.paths[1] == new + pair.paths[0].removeprefix(old) for old, new in options.settings.moved.items())
    return prefixes if stated or len(profile.moves.get(prefixes, ())) > 1 else None


def apart(pair: Pair) -> Iterator[Lone]:
    for side, call in enumerate((pair.before, pair.after)):
        yield Lone(pair.route._replace(path=pair.paths[side] or pair.route.path), pair.rules, side, call, pair.writes)
