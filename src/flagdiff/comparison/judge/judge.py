"""The only place where a verdict is decided."""

from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import Any

from flagdiff.bodies.headers import VALIDATORS
from flagdiff.comparison.field import Field
from flagdiff.comparison.judge import (
    clock,
    flow,
    glance,
    look,
    meaning,
    numbers,
    order,
    pages,
    paths,
    values,
    variation,
)
from flagdiff.comparison.judge.grounds import Breach, Case, Evidence, Grounds, Test, Verdict
from flagdiff.comparison.observe.observation import VALUE, Both, Difference, Lone, Observation, Pair, at_of
from flagdiff.comparison.observe.walker import Walker
from flagdiff.comparison.options import Options
from flagdiff.comparison.profile.profile import Profile
from flagdiff.comparison.profile.variation import TYPES
from flagdiff.model.fields import Step, Steps
from flagdiff.model.kinds import NOT_RETURNED
from flagdiff.model.settings import Rule
from flagdiff.model.values import ABSENT, EMPTY, Place, type_name
from flagdiff.shapes import ids, times

_CONTENT_OF_LISTS = {"item_added", "item_removed", "order_changed"}
_OUTSIDE_BODY: dict[object, str] = {Step.STATUS: "status_changed", Step.HEADER: "header_changed"}
_FOR_A_HABIT = 3

_LOOKS_GENERATED = Evidence("id", "looks generated", assumed=True)
_CONFIRMED = "looks generated, and differs in the control too"


@dataclass
class Judgement:
    """A verdict on everything that one test observed."""

    test: Test
    pairs: dict[Pair, list[tuple[Difference, Verdict]]] = field(default_factory=dict)
    id_columns: list[tuple[Pair, Steps, int, Verdict]] = field(default_factory=list)
    lone: list[tuple[Lone, Verdict | None]] = field(default_factory=list)  # None for a call that proves nothing
    moved: dict[Pair, tuple[Both, Verdict]] = field(default_factory=dict)  # with how each run's path starts


def judge(observation: Observation, profile: Profile, options: Options) -> Judgement:
    moved, lone = {}, list(observation.lone)
    standing, astray = [], set[Both]()
    for pair in observation.pairs:
        if astray and not astray.isdisjoint((sent.before, sent.after) for sent in pair.sent if sent.part == "path"):
            lone += paths.apart(pair)
            continue
        astray.update(paths.redirected_apart(pair, profile))
        if not pair.doubts or all(paths.is_renamed(both, pair, profile) for both in pair.doubts):
            standing.append(pair)
        elif prefixes := paths.move(pair, profile, options):
            pair.route = pair.route._replace(path=pair.paths[0])
            moved[pair] = prefixes, _ruled(options.root(pair.rules), "endpoint_gone") or _changed("endpoint_gone")
            standing.append(pair)
        else:
            lone += paths.apart(pair)
    observation.pairs = standing
    _line_up_again(observation, profile, options)
    for control in observation.controls:
        _line_up_again(control, profile.of_the_controls, options)
    judgement = Judgement(test := Test(observation, profile), moved=moved)
    for pair in standing:
        root = options.root(pair.rules)
        found = [(one, _verdict(Case(test, pair, one, root.at(one.steps)), options)) for one in pair.differences]
        judgement.pairs[pair] = _with_habits(found) if len(found) >= _FOR_A_HABIT else found
        judgement.id_columns += [(pair, steps, count, _of_a_column(pair, steps)) for steps, _, count in pair.id_columns]
    judgement.lone = [(one, _of_a_lone_call(one, test, options)) for one in lone]
    return judgement


def _line_up_again(observation: Observation, profile: Profile, options: Options) -> None:
    """With what the other tests made up."""
    for pair in observation.pairs:
        if pair.listings and not options.raw:
            walker = Walker(pair, profile.renaming.over(observation.renaming), set(), set())
            pair.lined_up_late = walker.line_up_again(options.root(pair.rules))


def hidden(at: Field, kind: str) -> Verdict | None:
    """For the findings that are no difference of a value: latency and protections."""
    return _noise(_by_rule(rule)) if (rule := at.ignored_by(kind)) else None


@lru_cache(maxsize=1 << 8)
def _noise(evidence: Evidence) -> Verdict:
    return Verdict("assumed" if evidence.assumed else "explained", evidence)


def _changed(kind: str) -> Verdict:
    return Verdict("changed", Breach(kind))


def _by_rule(rule: Rule) -> Evidence:
    return Evidence("rule", "a rule in the settings", rule=rule)


def _ruled(root: Field, kind: str) -> Verdict | None:
    return next((_noise(_by_rule(rule)) for rule in root.rules if not rule.field and kind in rule.kinds), None)


def _of_a_lone_call(lone: Lone, test: Test, options: Options) -> Verdict | None:
    kind = "endpoint_new" if lone.side else "endpoint_gone"
    if lone.skipped or (ruled := _ruled(options.root(lone.rules), kind)):
        return None if lone.skipped else ruled
    if evidence := variation.comes_and_goes(lone, test.profile):
        return _noise(evidence)
    may_be_timing = not lone.writes and lone.route in test.routes and not test.observation.controls
    return Verdict("unsure" if may_be_timing else "changed", Breach(kind))


def _of_a_column(pair: Pair, steps: Steps) -> Verdict:
    confirmed = any(steps == column[0] for control in pair.controls for column in control.id_columns)
    return _noise(Evidence("id", _CONFIRMED) if confirmed else _LOOKS_GENERATED)


def _verdict(case: Case, options: Options) -> Verdict:
    one, at = case.difference, case.field
    grounds = (glance.explain(case) or _of_values(case, options)) if one.kind == VALUE else _of_a_shape(case)
    grounds = grounds or Breach(_plain_kind(case))
    if isinstance(grounds, Evidence):
        if not (grounds.assumed and case.pair.controls and case.controls):
            return _noise(grounds)
        if not case.is_steady(one.before):
            return _noise(Evidence(grounds.reason, f"{grounds.words}, and differs in the control too"))
        grounds = look.ANOTHER_CURSOR if at.name.passing else Breach(_plain_kind(case))
    if one.steps and (outside := _OUTSIDE_BODY.get(one.steps[0])):
        grounds = grounds._replace(kind=outside)
    if rule := at.ignored_by(grounds.kind):
        return _noise(_by_rule(rule))
    if one.kind == VALUE and not at.exact and type(one.before) is type(one.after):
        grounds = grounds._replace(expected=flow.expected(case))
    if not at.exact and (evidence := variation.explain(case, grounds)):
        controls = case.in_the_controls() if evidence.reason == "control" else []
        if not (controls and all(_keeps_what_is_broken(control, case) for control in controls)):
            return _noise(evidence)
    is_covered = at.exact or any(control.walked for control in case.pair.controls)
    return Verdict("unsure" if _may_be_chance(case, grounds) and not is_covered else "changed", grounds)


def _keeps_what_is_broken(control: Case, case: Case) -> bool:
    """What flow or the clock explains in a control did not move by itself, so the later run must keep to them too."""
    one = control.difference
    if one.kind == "order_changed":
        return len(one.before) > order.BEYOND_CHANCE and type(_of_a_shape(control)) is Evidence
    if one.kind != VALUE or not type(one.before) is type(one.after) is type(case.difference.after) in (str, int, float):
        return False
    (grounds, kept), (_, later) = values.by_piece(control), values.by_piece(case)
    explained = {piece: found for (piece, _), found in kept.items() if type(found) is Evidence}
    proven = {piece for piece, found in explained.items() if _is_proof(found, piece, one)}
    if type(grounds) is Evidence and len(proven) == len(explained):
        return True
    return any(piece in proven and type(found) is not Evidence for (piece, _), found in later.items())


def _is_proof(evidence: Evidence, piece: Any, one: Difference) -> bool:
    """A duration may fit its call by chance, and a whole time is held to the control's own drift."""
    is_a_time_within = bool((piece != one.before and times.of_value(piece)) or times.is_recent(str(piece)))
    is_exact = evidence.reason != "clock" or is_a_time_within or evidence in clock.BEYOND_CHANCE
    return is_exact and not evidence.assumed


def _may_be_chance(case: Case, breach: Breach) -> bool:
    name, one = case.field.name, case.difference
    if breach.chance or breach.kind == "order_changed":
        return not breach.notice
    if (
        breach.kind not in ("value_changed", "magnitude", "header_changed")
        or breach.cause
        or breach.expected is not None
    ):
        return False
    return look.may_be_chance(case) or (type(one.before) in (int, float) and (name.own_id or name.duration or name.age))


def _plain_kind(case: Case) -> str:
    """With no thought of noise."""
    one = case.difference
    x, y = one.before, one.after
    if one.kind != VALUE or x is ABSENT or y is ABSENT:
        return "value_changed" if one.kind == VALUE else one.kind
    if type_name(x) != type_name(y):
        return "null_flip" if (x is None or y is None) and EMPTY not in (x, y) else "type_change"
    if (
        type(x) in (str, int)
        and not case.field.exact
        and flow.points_elsewhere(case)
        and ids.could_answer(str(x), str(y))
    ):
        return "reference_changed"
    return numbers.kind_of_change(x, y) if type_name(x) == "number" else "value_changed"


def _of_a_shape(case: Case) -> Grounds:
    one, at = case.difference, case.field
    if at.mode and at.mode.volatile and one.kind in _CONTENT_OF_LISTS:
        return _by_rule(at.mode)
    if one.kind.startswith("field_"):
        is_null = one.before in (None, ABSENT) and one.after in (None, ABSENT) and not one.moved
        return Breach(one.kind, notice=is_null and not flow.was_sent(None, case))
    if one.kind == "order_changed" and at.unordered_by:
        return _by_rule(at.unordered_by)
    if at.exact:
        return None
    if one.kind != "order_changed":
        return pages.of_a_page(case, case.pair.listings[one.at[0]])

    def explain(x: Any, y: Any, position: int, place: Place) -> Grounds:
        inner, where = at.item.at(tuple(map(str, place))), at_of(place, (one.at, position))
        return values.explain(x, y, Case(case.test, case.pair, Difference(VALUE, inner.steps, x, y, where), inner))

    return order.of_a_new_order(case, explain)


def _of_values(case: Case, options: Options) -> Grounds:
    at, x, y = case.field, case.difference.before, case.difference.after
    if at.exact:
        return None
    if at.mode and (at.mode.ignore or look.keeps_format(x, y) or ABSENT in (x, y)):
        return _by_rule(at.mode)
    if at.steps[:1] == (Step.STATUS,) or at.steps == (Step.HEADER, "content-type") or x is ABSENT or y is ABSENT:
        return None
    if case.difference.stale:
        return Breach("header_changed", "stays the same for another body")
    if at.steps[:1] == (Step.HEADER,) and None in (x, y):
        return _of_a_lone_header(case, options)
    if x == y and type(x) is type(y):  # one side should have had its own
        return flow.CROSSED._replace(
            kind="reference_changed" if at.name.id else "value_changed", cause=NOT_RETURNED * (not at.name.id)
        )
    if (rule := at.rewritten_by) and type(x) is type(y) is str:
        x, y = rule.rewrite(x), rule.rewrite(y)
        if x == y:
            return _by_rule(rule)
    if type_name(x) != type_name(y):
        if flow.is_anothers_new_id(case):
            return flow.CROSSED
        return Breach(_plain_kind(case), holds=_holds_as_another_type(x, y, case, options))
    if type_name(x) == "number" and (grounds := _within_tolerance(x, y, at, options)):
        return grounds
    grounds = values.explain(x, y, case)
    if grounds == flow.CROSSED:
        return pages.of_a_pages_end(case) or grounds
    if type(grounds) is Evidence and grounds.reason == "clock" and _is_another_time(case):
        return Breach("value_changed")
    is_reworded = type(x) is str and (grounds is None or grounds[:2] == ("value_changed", ""))
    if is_reworded and options.similarity and (at.semantic_by or (options.semantic and meaning.are_prose(x, y))):
        return meaning.check(x, y, options.similarity, options.settings.semantic)
    return grounds


def _of_a_lone_header(case: Case, options: Options) -> Breach:
    """One that nearly every response gained or lost is the server's, and one that protects has a finding of its own."""
    one, profile = case.difference, case.test.profile
    is_the_servers = profile.headers[one.steps[1], one.before is None] >= max(0.8 * profile.pairs, _FOR_A_HABIT)
    protects = any(loss.field == case.field.path for losses in case.pair.losses or () for loss in losses)
    is_named = one.steps[1] in options.settings.compared_headers
    cause = ("added" if one.before is None else "removed") + " on nearly every response" * is_the_servers
    return Breach(
        "header_changed",
        cause,
        notice=(is_the_servers or protects or one.steps[1] in VALIDATORS) and not is_named,
        family=TYPES,
    )


def _within_tolerance(x: float, y: float, at: Field, options: Options) -> Grounds:
    if rule := at.tolerance_by:
        return _by_rule(rule) if numbers.within(x, y, rule.tolerance or 0) else None
    if float not in (type(x), type(y)) or not numbers.within(x, y, options.settings.tolerance):
        return None
    if numbers.lost_digits(x, y) and not at.name.duration and not times.of_value(x):
        return Breach("precision_changed")
    return Evidence("tolerance", "float dust" if numbers.is_dust(x, y) else "within the tolerance")


def _is_another_time(case: Case) -> bool:
    """Than the test sent. A server's own clock often hits the very second that a test sent, but hardly its fraction."""
    one = case.difference
    if not (
        case.test.has_sent and (sent := times.of_value(flow.expected(case))) and (got := times.of_value(one.after))
    ):
        return False
    old = times.of_value(one.before)[0]
    by_chance = abs(old.instant - case.pair.before.started) < times.HOUR and not old.instant % 1
    return not by_chance and abs(sent[0].instant - got[0].instant) > 0.002


def _holds_as_another_type(x: Any, y: Any, case: Case, options: Options) -> bool:
    """A change of type is a translation, and the comparison goes on through it."""
    if times.of_value(x) and times.of_value(y):
        return clock.holds(x, y, case)
    if [x] == y or x == [y] or x == y or (bool in (type(x), type(y)) and str(x).lower() == str(y).lower()):
        return True
    with suppress(InvalidOperation, ValueError, TypeError, OverflowError):
        a, b = (Decimal(side if type(side) is str else repr(side)) for side in (x, y))
        if a == b or (a != a.to_integral() and numbers.within(float(a), float(b), options.settings.tolerance)):
            return True
        return (
            a == a.to_integral()
            and len(str(x) + str(y)) < 60
            and type(values.explain(int(a), int(b), case)) is Evidence
        )
    return False


def _with_habits(found: list[tuple[Difference, Verdict]]) -> list[tuple[Difference, Verdict]]:
    """One time without a fraction may be a round second. Several in one answer have lost it."""
    clipped = {
        one
        for one, verdict in found
        if verdict.grounds[0] == "clock" and type(one.before) is str and ("." in one.before) != ("." in one.after)
        if times.readings(one.before)
    }
    if len({one.before for one in clipped}) < _FOR_A_HABIT:
        return found
    return [
        (one, Verdict("changed", Breach("format_changed", holds=True)) if one in clipped else verdict)
        for one, verdict in found
    ]
