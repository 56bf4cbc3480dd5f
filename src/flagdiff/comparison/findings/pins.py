"""What an acceptance holds fast of a new answer. A pin is the same in any recording of it.

A value that changed arbitrarily is pinned by a digest. What has no counterpart is pinned by its shape, in words. A
time that follows the clock ends in its distance from the call, such as `~300s`, which the gate compares loosely.
"""

import re
from collections.abc import Iterator
from typing import Any

from flagdiff.comparison import sequence
from flagdiff.comparison.findings.identity import digest
from flagdiff.comparison.judge import values
from flagdiff.comparison.judge.grounds import Breach, Case, Evidence
from flagdiff.comparison.observe.observation import VALUE, Answered
from flagdiff.comparison.observe.walker import label_of
from flagdiff.comparison.profile.flow import Flow
from flagdiff.model import fields
from flagdiff.model.fields import Step, Steps
from flagdiff.model.values import ABSENT, type_name
from flagdiff.shapes import ids, times
from flagdiff.shapes.moving import blurred
from flagdiff.shapes.times import DAY, HOUR

_TOKEN = re.compile(r"[^\W_]+|.", re.DOTALL)
_ORIGIN = re.compile(r"(?<=://)(127\.0\.0\.1|localhost|\[::1\]):\d+")
_DROPPED = re.compile(r"(?<=[=$])[\w./+-]*+\*[\w*./+-]*|[^\W_]+")  # a token with its separators, or a word
_LONGEST_EDITED = 20_000
_FORMS = {
    "empty string": re.compile(""),
    "UUID": re.compile(ids.UUID, re.IGNORECASE),
    "URL": re.compile(r"https?://\S+"),
    "email address": re.compile(r"[^\s@]+@[^\s@]+"),
}


def of(case: Case, breach: Breach) -> set[str]:
    one, pair = case.difference, case.pair
    x, y = one.before, one.after
    if one.kind == "field_added":
        return shape(y, pair.after, case.flow)
    if one.kind == "order_changed":
        return {digest([j for _, j in pair.listings[one.at].alignment.pairs])}
    if one.kind.startswith("item_"):
        found, item = pair.listings[one.at[0]].alignment, y if x is ABSENT else x
        name = _steady(label_of(item, item) if type(item) in (dict, list) else str(item), case.flow)
        count = len(found.added if x is ABSENT else found.removed)
        return {
            digest(name),
            f"{count} at once",
            *(shape(y, pair.after, case.flow, (Step.ITEM,)) if x is ABSENT else ()),
        }
    if one.kind != VALUE:
        return set()
    if breach.kind == "reference_changed" and not case.is_steady(x):
        return {digest([side if side in case.test.observation.shared else "*" for side in map(str, (x, y))])}
    if type(y) in (dict, list) and not times.of_value(y):
        return shape(y, pair.after, case.flow)
    return {_value(x, y, case, breach)}


def _value(x: Any, y: Any, case: Case, breach: Breach) -> str:
    if breach.expected is not None and (miss := _miss(breach.expected, y)):
        return miss
    if (stamps := times.of_value(y)) and (distance := _distance(stamps[0], case.pair.after)):
        return f"a time{distance}"
    if type(x) is type(y) is str and not _is_pinned_whole(x, y, case, breach):
        return digest(_edits(x, y, case))
    if type(y) is int and case.field.name.countdown and 0 < y < 1e12:
        return f"a lifetime ~{y}s"
    if type_name(y) == "number" and (case.movement() or case.field.name.stopwatch):
        return f"about {y:.0e}".replace(f"{y:.0e}".lstrip("-")[0], "1", 1) if abs(y) < 1e300 else "huge"
    is_id = case.field.name.id and (str(y) in case.flow.later or str(x) in case.flow.partners)
    theirs = (
        "*" if is_id else y if type(y) is not str or (type(x) is str and case.is_steady(x)) else _steady(y, case.flow)
    )
    moves = is_id or times.of_value(x) or type(x) not in (int, float, bool)
    return digest(type_name(x) if moves else x, repr(theirs))


def _is_pinned_whole(x: str, y: str, case: Case, breach: Breach) -> bool:
    """A steady digest is, unless the run shows that it gave way to another sort that is drawn anew each time."""
    is_drawn = breach.kind == "format_changed" and case.field.key in case.test.profile.variation.unsteady
    return not is_drawn and case.is_steady(x) and ids.looks_generated(x) and y not in case.flow.later


def _miss(wanted: Any, got: Any) -> str:
    """How far an answer is from what the test made up."""
    if type(wanted) is type(got) is str and got and wanted.startswith(got) and wanted != got:
        return f"what was sent, cut to {len(got)}"
    if (sent := times.of_value(wanted)) and (returned := times.of_value(got)):
        return f"from what was sent ~{returned[0].instant - sent[0].instant:.0f}s"
    if type(wanted) not in (int, float) or type(got) not in (int, float) or not 0 < abs(wanted) < 1e300 > abs(got):
        return ""
    return (
        f"what was sent × {got / wanted:.3g}" if not 0.1 < got / wanted < 10 else f"what was sent {got - wanted:+.6g}"
    )


def _edits(x: str, y: str, case: Case) -> list[tuple[object, str]]:
    """The words that went and came. Those that are only dropped may be random, and count by their number."""
    texts = x[:_LONGEST_EDITED], y[:_LONGEST_EDITED]
    for both, grounds in values.by_piece(case)[1].items() if len(x) <= _LONGEST_EDITED else ():
        if type(grounds) is Evidence and len(both[0]) >= 8 and both != (x, y):  # with the separators that it holds
            texts = texts[0].replace(both[0], "*"), texts[1].replace(both[1], "*")
    left, right = (_TOKEN.findall(_steady(side, case.flow)) for side in texts)
    moving = {word for other in case.controls for word in set(left) - set(_TOKEN.findall(str(other))) if word.isalnum()}
    found: list[tuple[object, str]] = []
    for ours, theirs in sequence.gaps(sequence.in_order(left, right), len(left), len(right)):
        old, new = "".join(left[ours.start : ours.stop]), "".join(right[theirs.start : theirs.stop])
        if not new:
            lead = "=" * (left[ours.start - 1 : ours.start] == ["="])
            found.append((sorted(_DROPPED.sub("*", lead + old)) if " " not in x else old, ""))  # "/a" or "a/"
        elif old not in moving and not ids.same_generator(old, new, evidence=True):
            found.append((old, new))
    if not found and ids.looks_generated(y):  # of another sort, or another entity's
        return [(ids.sort_of(y), ids.prefix_of(y))]
    return found if len(y) <= _LONGEST_EDITED else [*found, ("", y[_LONGEST_EDITED:])]


def _steady(text: str, flow: Flow) -> str:
    """The text with a star for all that would be different in another recording."""

    def is_generated(word: str) -> bool:
        return len(word) > 3 - word.isdecimal() and (word in flow.partners or word in flow.later)

    if is_generated(text) and not re.search(r"[\W_]", text):
        return "*"
    text = times.WITHIN_TEXT.sub(lambda found: "*" if _is_near(found[0], flow) else found[0], _ORIGIN.sub("*", text))
    text = re.sub(
        r"(?<=/)\d+\b", lambda found: "*" if found[0] in flow.partners or found[0] in flow.later else found[0], text
    )
    text = re.sub(rf"{ids.JWT}|(?i:{ids.UUID})", "*", text)
    return re.sub(
        r"[^\W_]+", lambda found: "*" if is_generated(found[0]) or ids.looks_generated(found[0]) else found[0], text
    )


def _is_near(text: str, flow: Flow) -> bool:
    apart = [(stamp.instant - flow.started, stamp.dated) for stamp in times.readings(text)]
    return any(abs(seconds) < 2 * DAY if dated else (seconds + HOUR) % DAY < 2 * HOUR for seconds, dated in apart)


def _distance(stamp: times.Stamp, call: Answered) -> str:
    """Nothing for a time that seems fixed."""
    ahead = stamp.instant - call.started
    if not stamp.dated:
        return ", recent" if (ahead + HOUR) % DAY < HOUR + 60 else ""
    if -HOUR + 120 < ahead < 10 + (call.ms or 0) / 1000:
        return ", recent"
    if stamp.resolution >= DAY:
        return ", within days" if abs(ahead) < 2 * DAY else ""
    is_relative = abs(ahead) < 2 * DAY or (ahead > -400 * DAY and abs(ahead - round(ahead / HOUR) * HOUR) < 120)
    return f" ~{ahead:.0f}s" if is_relative else ""


def shape(value: Any, call: Answered, flow: Flow, steps: Steps = ()) -> set[str]:
    """Keys, types, formats and distances from the clock."""
    return {f"{fields.write(at)}: {what}" if at else what for at, what in _shapes(value, call, flow, steps)}


def _shapes(value: Any, call: Answered, flow: Flow, steps: Steps) -> Iterator[tuple[Steps, str]]:
    if type(value) is str and (claims := ids.jwt_claims(value)):
        yield steps, "JWT"
        value = claims
    if type(value) is dict:
        names: dict[str, str | Step] = {
            key: Step.ID if key.isdecimal() or _steady(blurred(key), flow) != key else key for key in value
        }
        yield steps, "{" + ", ".join(sorted({fields.write((name,)) for name in names.values()})) + "}"
        for key, inner in value.items():
            yield from _shapes(inner, call, flow, (*steps, names[key]))
    elif (stamps := times.of_value(value)) and (type(value) is str or _distance(stamps[0], call)):
        yield steps, f"time {stamps[0].spelling}{stamps[0].zone}{_distance(stamps[0], call)}"
    elif type(value) is list:
        yield steps, "list"
        for inner in value:
            yield from _shapes(inner, call, flow, (*steps, Step.ITEM))
    else:
        sort = type(value) is str and next((name for name, form in _FORMS.items() if form.fullmatch(value)), "")
        yield steps, sort or type_name(value)
