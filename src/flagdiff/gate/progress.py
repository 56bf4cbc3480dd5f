"""How far the migration is: where each route stands."""

from typing import get_args

from flagdiff.model.report import Comparison, Progress, Standing, where

STANDINGS: tuple[Standing, ...] = get_args(Standing)  # the worst first


def of(comparison: Comparison) -> list[Progress]:
    """A route stands where its worst endpoint does. What it was in an earlier report is kept."""
    found: list[tuple[str, Standing]] = []
    for one in comparison.findings:
        if one.blocking:
            found.append(
                (where(one), "new changes" if one.state == "new" else "open bugs" if one.is_bug else "as agreed")
            )
    differing = {route for route, _ in found}
    for endpoint in comparison.endpoints:
        is_seen = endpoint.verdict in ("MATCH", "MISMATCH") or (
            endpoint.verdict == "MISSING" and where(endpoint) in differing
        )
        found.append((where(endpoint), "same" if is_seen else "not compared"))
    worst = dict(sorted(found, key=lambda one: -STANDINGS.index(one[1])))
    was = {one.route: one.was for one in comparison.progress}
    routes = sorted(worst, key=lambda route: (STANDINGS.index(worst[route]), route.split(" ")[::-1]))
    return [Progress(route, worst[route], was.get(route)) for route in routes]
