"""Asks flow, clock and look in turn about two values of one type: as a whole, and then piece by piece."""

from typing import Any

from flagdiff.comparison.judge import clock, flow, text
from flagdiff.comparison.judge.grounds import Case, Evidence, Grounds
from flagdiff.shapes import ids


def _whole(x: Any, y: Any, case: Case, inside: bool) -> Grounds:
    if ids.are_uuids(x, y):
        return flow.made_up(x, y, case, inside) or flow.minted(x, y, case, inside)
    return flow.made_up(x, y, case, inside) or clock.explain(x, y, case, inside) or flow.minted(x, y, case, inside)


def explain(x: Any, y: Any, case: Case, whole: text.Explain = _whole) -> Grounds:
    if type(x) is list:
        return clock.explain(x, y, case, False)
    if type(x) not in (str, int, float):
        return flow.echoed(case) if type(x) is bool else None
    has_flowed = (x, y) in case.flow.uses or (x, y) in case.flow.origins
    uuids = [] if has_flowed else ids.differ_only_in_uuids(x, y)  # most links; they need no closer look
    grounds = None if uuids else whole(x, y, case, False)
    if grounds is None and type(x) is str:
        grounds = (
            text.of_all([whole(*both, case, True) for both in uuids]) if uuids else text.explain(x, y, case, whole)
        )
        if type(grounds) is Evidence and grounds.assumed and not case.test.observation.shared.isdisjoint((x, y)):
            return None  # both runs hold this very text elsewhere
    return grounds


def by_piece(case: Case) -> tuple[Grounds, dict[tuple[Any, Any], Grounds]]:
    """With the grounds for each two pieces that were looked at."""
    pieces: dict[tuple[Any, Any], Grounds] = {}

    def whole(x: Any, y: Any, case: Case, inside: bool) -> Grounds:
        pieces[x, y] = _whole(x, y, case, inside)
        return pieces[x, y]

    return explain(case.difference.before, case.difference.after, case, whole), pieces
