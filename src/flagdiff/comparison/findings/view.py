"""Two responses side by side, line by line, with each difference marked as a finding or as noise."""

import json
from collections.abc import Iterator
from itertools import groupby, islice, zip_longest
from typing import Any

from flagdiff.comparison.field import Field
from flagdiff.comparison.findings import shown
from flagdiff.comparison.judge.grounds import Breach, Verdict
from flagdiff.comparison.observe import responses
from flagdiff.comparison.observe.observation import Alignment, At, Difference, Pair
from flagdiff.comparison.options import Options
from flagdiff.comparison.pairing.call import Call
from flagdiff.model import fields
from flagdiff.model.fields import Step
from flagdiff.model.report import Row
from flagdiff.model.values import ABSENT, EMPTY, Text
from flagdiff.shapes.secrets import Mask

_WHOLE = 120  # a view of up to this many rows is not folded
_CONTEXT, _MOST_ROWS = 8, 400
_LONG_LIST = 12


def side_by_side(
    pair: Pair, calls: tuple[Call, Call], verdicts: list[tuple[Difference, Verdict]], options: Options, mask: Mask
) -> list[Row]:
    view, root = _View(pair, verdicts, mask), options.root(pair.rules)
    one, two = calls[0].exchange, calls[1].exchange
    rows = [view.head("HTTP ", pair.before.status, pair.after.status, root.child(Step.STATUS))]
    named = [str(found.steps[1]) for found in pair.differences if found.steps[:1] == (Step.HEADER,)]
    named += [loss.field.removeprefix(":header.") for loss in (pair.losses or [[]])[0] if ":header" in loss.field]
    for name in dict.fromkeys(["content-type", *named]):
        if (both := (one.headers.get(name, ABSENT), two.headers.get(name, ABSENT))) != (ABSENT, ABSENT):
            rows.append(view.head(f"{mask.text(name)}: ", *both, root.child(Step.HEADER).child(name)))
    x, y = responses.bodies(*calls, options)
    if pair.walked:
        body = list(view.rows(x, y, root, (), "", ("", "")))
    else:
        left, right = (list(view.lines(side, root, "", "")) for side in (x, y))
        body = [Row(a, b, "same") for a, b in zip_longest(left, right)]
    return _folded([*rows, Row("", "", "same"), *body])


class _View:
    def __init__(self, pair: Pair, verdicts: list[tuple[Difference, Verdict]], mask: Mask) -> None:
        self._pair, self._mask = pair, mask
        self._reasons = {steps: "id" for steps, _, _ in pair.id_columns}
        self._labels: dict[str, str] = {}
        self._kinds: dict[tuple[object, ...], str] = {}
        for loss in (pair.losses or [[]])[0]:
            self._kinds[fields.parse(loss.field), (), False] = "security"
        for one, (_, grounds) in verdicts:
            if not isinstance(grounds, Breach):
                self._reasons[one.steps] = grounds.reason
                continue
            self._kinds[one.steps, one.at, one.before is ABSENT] = grounds.kind
            if one.moved:
                self._kinds.setdefault((one.at,), grounds.kind)
            at = one.at
            while at := at and at[0]:  # a difference inside a string marks the string
                self._kinds.setdefault((at,), grounds.kind)

    def head(self, label: str, x: Any, y: Any, field: Field) -> Row:
        texts = [
            None if side is ABSENT else f"{label}{text}"
            for side, text in zip((x, y), shown.values(x, y, field.steps, self._mask), strict=True)
        ]
        return Row(texts[0], texts[1], *self._mark(field, (), differs=x != y and field.key != "content-type"))

    def rows(self, x: Any, y: Any, field: Field, at: At, indent: str, labels: tuple[str, str]) -> Iterator[Row]:
        inner = indent + "  "
        if (
            (wrapped := self._pair.wrapped.get(at))
            and type(outer := (x, y)[wrapped[0]]) is dict
            and wrapped[1] in outer
        ):
            yield from self._unwrapped(x, y, field, at, indent, labels)
        elif type(x) is type(y) is dict and (x or y):
            yield Row(f"{indent}{labels[0]}{{", f"{indent}{labels[1]}{{", "same")
            renamed = self._pair.renamed.get(at, {})
            for key, value in x.items():
                other: str = renamed.get(key) or key
                child = field.child(
                    Step.ID if key in renamed and (field.child(key).steps, (at, key), False) not in self._kinds else key
                )
                yield from self.rows(
                    value, y.get(other, ABSENT), child, (at, key), inner, (self._label(key), self._label(other))
                )
            taken = {*x, *renamed.values()}
            for key in (key for key in y if key not in taken):
                yield from self.rows(ABSENT, y[key], field.child(key), (at, key), inner, ("", self._label(key)))
            yield Row(indent + "}", indent + "}", "same")
        elif type(x) is type(y) is list and (x or y):
            yield Row(
                f"{indent}{labels[0]}[",
                f"{indent}{labels[1]}[",
                *self._mark(field, at, differs=self._reordered(at), whole=False),
            )
            yield from self._items(x, y, field, at, inner)
            yield Row(indent + "]", indent + "]", "same")
        elif type(x) is type(y) is Text:
            for i, j in self._steps(at, len(x.lines), len(y.lines)):
                a, b = ABSENT if i is None else x.lines[i], ABSENT if j is None else y.lines[j]
                texts = [text and text.rstrip("\r\n") for text in shown.values(a, b, field.steps, self._mask)]
                yield Row(
                    texts[0], texts[1], *self._mark(field, (at, j if i is None else i), differs=a != b, added=i is None)
                )
        elif x == y and type(x) is type(y) and labels[0] == labels[1] and (field.steps, at, False) not in self._kinds:
            yield from (Row(line, line, "same") for line in self.lines(x, field, indent, labels[0]))
        else:
            yield from self._unlike(
                x,
                y,
                field,
                indent,
                labels,
                self._mark(field, at, differs=x != y or labels[0] != labels[1], added=x is ABSENT),
            )

    def _unwrapped(self, x: Any, y: Any, field: Field, at: At, indent: str, labels: tuple[str, str]) -> Iterator[Row]:
        """The wrapper's own lines stand on one side only."""
        side, key = self._pair.wrapped[at]
        outer, inner, kind = (x, y)[side], indent + "  ", "field_added" if side else "field_removed"

        def one_sided(line: str) -> Row:
            return Row(None, line, "changed", kind) if side else Row(line, None, "changed", kind)

        yield one_sided(f"{indent}{labels[side]}{{")
        if side:
            yield from self.rows(x, y[key], field, at, inner, (labels[0], self._label(key)))
        else:
            yield from self.rows(x[key], y, field.child(key), (at, key), inner, (self._label(key), labels[1]))
        for name in (name for name in outer if name != key):
            yield from map(one_sided, self.lines(outer[name], field.child(name), inner, self._label(name)))
        yield one_sided(indent + "}")

    def lines(self, value: Any, field: Field, indent: str, label: str) -> Iterator[str]:
        if type(value) is dict and value:
            yield f"{indent}{label}{{"
            for key, inner in islice(value.items(), _MOST_ROWS):
                yield from self.lines(inner, field.child(key), indent + "  ", self._label(key))
            yield indent + "}"
        elif type(value) is list and value:
            yield f"{indent}{label}["
            for inner in value[:_MOST_ROWS]:
                yield from self.lines(inner, field.item, indent + "  ", "")
            yield indent + "]"
        elif type(value) is Text:
            yield from (
                shown.values(line, line, field.steps, self._mask)[0].rstrip("\r\n") for line in value.lines[:_MOST_ROWS]
            )
        elif value is not ABSENT and value is not EMPTY:
            yield (
                indent + label + json.dumps(shown.values(value, ABSENT, field.steps, self._mask)[0], ensure_ascii=False)
            )

    def _unlike(
        self, x: Any, y: Any, field: Field, indent: str, labels: tuple[str, str], mark: tuple[Any, str]
    ) -> Iterator[Row]:
        left, right = (list(self.lines(side, field, indent, label)) for side, label in zip((x, y), labels, strict=True))
        for at, (a, b) in enumerate(zip_longest(left, right)):
            yield Row(a, b, mark[0], "" if at else mark[1])

    def _items(self, x: list[Any], y: list[Any], field: Field, at: At, indent: str) -> Iterator[Row]:
        """In a long list, only the first items and those with a finding are spelled out."""

        def spelled_out(step: tuple[int | None, int | None]) -> bool:
            i, j = step
            return (
                i is None
                or j is None
                or len(x) <= _LONG_LIST
                or i < 2
                or ((at, i),) in self._kinds
                or (field.item.steps, (at, i), False) in self._kinds
            )

        budget = _MOST_ROWS
        for show, steps in groupby(self._steps(at, len(x), len(y)), spelled_out):
            some = list(steps)
            for i, j in some[: budget if show else 0]:
                budget -= 1
                if i is not None and j is not None:
                    yield from self.rows(x[i], y[j], field.item, (at, i), indent, ("", ""))
                else:
                    mark = self._mark(field, (at, j if i is None else i), differs=True, added=i is None, whole=False)
                    yield from self._unlike(
                        ABSENT if i is None else x[i], ABSENT if j is None else y[j], field.item, indent, ("", ""), mark
                    )
            if not show and budget:
                yield Row(None, None, "fold", f"{len(some)} items")

    def _steps(self, at: At, size_a: int, size_b: int) -> list[tuple[int | None, int | None]]:
        listing = self._pair.listings.get(at)
        found = listing.alignment if listing else Alignment([(i, i) for i in range(min(size_a, size_b))], [], [])
        partner, added = dict(found.pairs), sorted(found.added, reverse=True)
        steps: list[tuple[int | None, int | None]] = []
        for i in range(size_a):
            while added and added[-1] < partner.get(i, -1):
                steps.append((None, added.pop()))
            steps.append((i, partner.get(i)))
        return steps + [(None, j) for j in reversed(added)]

    def _reordered(self, at: At) -> bool:
        return at in self._pair.listings and self._pair.listings[at].alignment.reordered

    def _mark(self, field: Field, at: At, *, differs: bool, added: bool = False, whole: bool = True) -> tuple[Any, str]:
        kind = self._kinds.get((field.steps, at, added)) or (self._kinds.get((at,)) if whole and differs else None)
        if kind is None and differs and field.parent:
            kind = self._kinds.get((field.parent.child(Step.ID).steps, at, added))
        if kind:
            return "changed", kind
        return ("noise", self._reasons.get(field.steps, "same content")) if differs else ("same", "")

    def _label(self, key: str) -> str:
        if key not in self._labels:
            self._labels[key] = json.dumps(self._mask.text(key)[:200], ensure_ascii=False) + ": "
        return self._labels[key]


def _folded(rows: list[Row]) -> list[Row]:
    if len(rows) <= _WHOLE:
        return rows
    near = {
        at + step for at, row in enumerate(rows) if row.mark == "changed" for step in range(-_CONTEXT, _CONTEXT + 1)
    }
    kept: list[Row] = []
    for show, some in groupby(enumerate(rows), lambda entry: entry[0] in near or entry[0] < 2 * _CONTEXT):
        stretch = [row for _, row in some]
        kept += stretch if show or len(stretch) < 3 else [Row(None, None, "fold", f"{len(stretch)} lines")]
    return kept if len(kept) <= _MOST_ROWS else [*kept[:_MOST_ROWS], Row(None, None, "fold", "the rest")]
