"""The commonest noise by far, told at a glance: a UUID that is tied to nothing, and the time of the call itself.

This only saves time. The principles find the same evidence, and any doubt is left to them.
"""

from flagdiff.comparison.judge import clock, flow
from flagdiff.comparison.judge.grounds import Case, Evidence
from flagdiff.shapes import ids, times

_AN_ID, _A_TOKEN = (Evidence(reason, "looks generated", assumed=True) for reason in ("id", "token"))


def explain(case: Case) -> Evidence | None:
    one, pair, test, known = case.difference, case.pair, case.test, case.flow.values
    x, y = one.before, one.after
    if not (type(x) is type(y) is str and one.at and x != y) or case.field.rules or case.field.exact:
        return None
    if x in known or y in known or x in test.tied or y in test.tied or (pair.controls and case.is_steady(x)):
        return None
    if ids.are_uuids(x, y):
        return (_A_TOKEN if case.name.passing else _AN_ID) if test.renaming.allows(x, y) and not one.alone else None
    if one in test.out_of_step or not ((left := times.readings(x)) and (right := times.readings(y))):
        return None
    a, b = left[0], right[0]
    is_alike = a.spelling == b.spelling and a.zone == b.zone and a.dated and a.instant % times.DAY
    is_now = abs(a.instant - pair.before.started) < 1 and abs(b.instant - pair.after.started) < 1
    return clock.NOW if is_alike and is_now and not (test.has_sent and flow.expected(case)) else None
