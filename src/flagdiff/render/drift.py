"""The drift report for a terminal."""

from collections.abc import Iterator

from flagdiff.model.drift import Drift, Recommendation
from flagdiff.render.escape import as_json, printable
from flagdiff.render.wording import count

_MOST_ENDPOINTS = 3


def render(drift: Drift) -> str:
    runs = ", ".join(f"{run.label} ({count(run.exchanges, 'call')})" for run in drift.runs)
    lines = [f"Drift between {runs}"]
    for part, title in (("response", "In responses"), ("request", "In requests")):
        if found := [one for one in drift.recommendations if one.part == part]:
            lines += ["", title, *(line for one in found for line in _field(one))]
    unpaired = f"; {count(drift.unpaired, 'call')} did not pair" if drift.unpaired else ""
    total = f"{count(len(drift.recommendations), 'drifting field')} in {count(drift.pairs, 'pair')} of calls"
    lines += ["", f"{total}, at sensitivity {drift.sensitivity}{unpaired}"]
    return "".join(f"{printable(line)}\n" for line in lines)


def _field(one: Recommendation) -> Iterator[str]:
    name = one.field if one.part == "response" else one.location.removeprefix("http.req.").replace("Base64", "", 1)
    yield f"  {name}  differs in {count(one.pairs, 'pair')}, {count(one.distinct, 'value')}"
    for example in one.examples[:1]:
        yield f"      {as_json(example.before, 48)} → {as_json(example.after, 48)}"
    more = len(one.endpoints) - _MOST_ENDPOINTS
    yield f"      {', '.join(one.endpoints[:_MOST_ENDPOINTS])}{f' and {more:,} more' if more > 0 else ''}"
