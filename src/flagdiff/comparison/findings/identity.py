"""A finding's id, which must survive a new recording: it hashes only what does not move by itself."""

import hashlib
import json
import re
from typing import Any

from flagdiff.comparison.field import Field
from flagdiff.comparison.noise import clock
from flagdiff.comparison.noise.spot import Spot
from flagdiff.comparison.pair import Difference, Pair
from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.pairing.endpoints import Key
from flagdiff.comparison.study import Study
from flagdiff.model.kinds import NOT_RETURNED, OF_CONTENT
from flagdiff.model.values import Text, Unreadable, type_name
from flagdiff.shapes import ids, times
from flagdiff.shapes.randomness import odds
from flagdiff.shapes.secrets import Mask
from flagdiff.shapes.times import DAY, HOUR

MOVES = "*"

_WORD = re.compile(r"[^\W_]+")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?")
_JOINED = re.compile(r"[\w-]{6,}")
_AROUND_A_STAR = re.compile(r"(?<![\w-])[\w-]*+\*[\w*-]*")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def finding_id(test: str, key: Key, field: str | None, kind: str, values_digest: str) -> str:
    return digest(test, key.method, key.path, key.host, key.direction, field, kind, values_digest)


def values_digest(differences: list[Difference], cause: str, study: Study, mask: Mask) -> str:
    """Neither the number of occurrences nor their order counts."""
    kind = differences[0].kind
    seen = {json.dumps(_stable_pair(difference, study, mask), sort_keys=True) for difference in differences}
    return digest(sorted(seen), cause if kind in ("format_changed", "type_change") else "")


def requests_digest(calls: list[Call], side: int, study: Study, mask: Mask) -> str:
    """For calls without a counterpart: which operation, with which query."""
    seen = set()
    for call in calls:
        stable = _Stable(study, side, call, mask, None)
        query = {str(place): stable.scalar(value) for place, value in call.asked.items() if place[0] == "query"}
        seen.add(json.dumps([call.operation, mask.value(query)], sort_keys=True))
    return digest(sorted(seen))


def _stable_pair(difference: Difference, study: Study, mask: Mask) -> object:
    kind, field, pair = difference.kind, difference.field, difference.pair
    x, y = difference.before, difference.after
    if kind in ("field_added", "field_removed"):  # there is no other value to hold this one against
        return difference.notice
    if kind == "order_changed":
        return [j for _, j in pair.walker.alignments[difference.at].pairs]
    if mask.is_secret(field.key):  # a digest of a password could be guessed back
        return type_name(x), type_name(y)
    if difference.cause and difference.cause != NOT_RETURNED:
        return difference.cause
    if (miss := _miss(difference.expected, y)) is not None:
        return "by", miss
    if difference.exact and kind == "reference_changed":  # one of the two may be new in every recording
        return [side if side in study.evidence.steady else MOVES for side in (x, y)]
    if difference.exact:
        return x, y
    if kind == "type_change":  # its cause says which types; what moves in a number moves in its spelling too
        x, y = (json.loads(side) if type(side) is str and _NUMBER.fullmatch(side) else side for side in (x, y))
    spot = Spot(field, pair, study.evidence, study.runs)
    at_field = field.item if kind.startswith("item_") else field
    own = kind in OF_CONTENT and kind != "reference_changed"  # the very value that is wrong
    before, after = _Stable(study, 0, pair.before, mask, spot), _Stable(study, 1, pair.after, mask, spot)
    if (then := before.relative(x)) and not after.relative(y) and (hours := _hours_off(x, y, pair)):
        return then, hours
    if type(y) is str and clock.is_stopwatch(x, spot, 0):
        return MOVES, re.sub(r"\d+", "9", y)
    return [before.value(x, at_field, own=own), after.value(y, at_field, own=own)]


def _hours_off(x: Any, y: Any, pair: Pair) -> int:
    """By how many whole hours the later time lies further from its call than the earlier one; else 0."""
    if not (later := times.of_value(y)):
        return 0
    shift = later[0].instant - pair.after.exchange.started - times.of_value(x)[0].instant + pair.before.exchange.started
    hours = round(shift / HOUR)
    return hours if abs(shift - hours * HOUR) < clock.SLACK and abs(shift) < 2 * DAY else 0


def _miss(wanted: Any, got: Any) -> str | None:
    """How far an answer is from the number or time that the test made up. Times count in whole minutes."""
    if (sent := times.of_value(wanted)) and (returned := times.of_value(got)):
        return f"{round((returned[0].instant - sent[0].instant) / 60)} min"
    if type(wanted) not in (int, float) or type(got) not in (int, float) or not 0 < abs(wanted) < 1e300 > abs(got):
        return None
    return f"× {got / wanted:.3g}" if not 0.1 < got / wanted < 10 else f"{got - wanted:+.6g}"


def _may_be_random(word: str) -> bool:
    return len(word) >= 6 and not word.isdecimal() and odds(word) >= (4 if word.isalpha() else -4)


class _Stable:
    """One side's values, with a placeholder for each that would be different in another recording."""

    def __init__(self, study: Study, side: int, call: Call, mask: Mask, spot: Spot | None) -> None:
        self._evidence, self._run, self._side = study.evidence, study.runs[side], side
        self._call, self._mask, self._spot = call, mask, spot

    def value(self, value: Any, field: Field, *, own: bool = False) -> Any:
        if type(value) is dict:
            return sorted(
                json.dumps([self._text(key), self.value(inner, field.child(key))]) for key, inner in value.items()
            )
        if type(value) is list:
            return [self.value(inner, field.item) for inner in value]
        if type(value) is Text:
            return [self._text(line) for line in value.lines]
        if type(value) not in (str, int, float):
            return type_name(value) if type(value) is Unreadable else repr(value)
        if relative := self.relative(value):
            return type_name(value), relative
        moves = self._mask.is_secret(field.key) or (not own and (field.moves or field.loose or field.name.id))
        if moves or (self._spot and clock.is_stopwatch(value, self._spot._replace(field=field), self._side)):
            return type_name(value), MOVES
        if type(value) is str and not own:  # with no other value beside it, a doubtful word is taken as random
            value = _WORD.sub(lambda word: MOVES if _may_be_random(word[0]) else word[0], self._text(value))
        return type_name(value), self.scalar(value, may_be_id=field.name.id or field.name.role)

    def scalar(self, value: Any, *, may_be_id: bool = True) -> Any:
        if relative := self.relative(value):
            return relative
        if type(value) is str:
            return self._text(value)
        if (may_be_id or abs(value) >= 1000) and repr(value) in self._evidence.made_up:
            return MOVES
        return f"{value:.10g}" if type(value) is float else str(value)

    def _text(self, text: str) -> str:
        if self._is_known(text):
            return MOVES
        text = text.replace(self._call.scheme + self._call.host, "").replace(self._call.host, "")
        text = times.WITHIN_TEXT.sub(lambda found: self.relative(found[0]) or found[0], text)
        text = _JOINED.sub(lambda found: MOVES if self._is_known(found[0]) else found[0], text)
        text = ids.blur(_WORD.sub(self._word, text))
        return self._mask.text(_AROUND_A_STAR.sub(MOVES, text))

    def _is_known(self, text: str) -> bool:
        evidence = self._evidence
        return text.lower() in evidence.made_up or text in (evidence.backward if self._side else evidence.partners)

    def _word(self, found: re.Match[str]) -> str:
        word = found[0]
        in_path = found.string[found.start() - 1 : found.start()] == "/"
        if (word.isdecimal() and in_path) or (len(word) > 3 and self._is_known(word)):
            return MOVES
        return self.relative(word) or word

    def relative(self, value: object) -> str | None:
        """A time that follows the clock, as its rounded distance from now."""
        run = self._run
        for stamp in times.of_value(value):
            ahead = stamp.instant - self._call.exchange.started
            if not stamp.dated or run.run_start - HOUR + clock.SLACK <= stamp.instant <= run.run_end + clock.SLACK:
                return "now"
            if stamp.instant % DAY == 0:
                return f"today{ahead // DAY + 1:+.0f}d" if -2 * DAY < ahead <= DAY else None
            if abs(ahead) < 2 * DAY:
                return f"now{round(ahead / 900) * 15:+}m"
            if (
                ahead > -400 * DAY
                and abs(ahead - round(ahead / DAY) * DAY) <= run.run_end - run.run_start + clock.SLACK
            ):
                return f"now{round(ahead / DAY):+}d"
        return None
