"""Two responses side by side, line by line, with each difference marked as a finding or as noise."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice, zip_longest
from typing import Any, Literal

from flagdiff.comparison.field import Field
from flagdiff.comparison.findings import cause, shown
from flagdiff.comparison.findings.builder import MOST_EXAMPLES
from flagdiff.comparison.findings.folding import Line, folded
from flagdiff.comparison.judge.grounds import Breach, Verdict
from flagdiff.comparison.observe import responses
from flagdiff.comparison.observe.observation import At, Difference, Pair
from flagdiff.comparison.options import Options
from flagdiff.comparison.pairing.call import Call
from flagdiff.model import fields
from flagdiff.model.fields import Step
from flagdiff.model.kinds import family
from flagdiff.model.report import Row
from flagdiff.model.values import ABSENT, EMPTY, Text
from flagdiff.shapes.secrets import Mask

_MOST_ROWS = 400
_LONG_LIST, _MOST_ITEMS = 12, 40

_Mark = tuple[Literal["same", "changed", "noise"], str, bool]  # the end of a Line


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
            field, label = root.child(Step.HEADER).child(name), f"{mask.text(name)}: "
            rows += view.cookies(*both, field) if name == "set-cookie" else [view.head(label, *both, field)]
    x, y = responses.bodies(*calls, options)
    if pair.walked:
        body = list(view.rows(x, y, root, (), "", ("", "")))
    else:
        left, right = (list(view.lines(side, root, "", "")) for side in (x, y))
        body = [Line(a, b, "same") for a, b in zip_longest(left, right)]
    return folded([*rows, Line("", "", "same"), *body])


class _View:
    def __init__(self, pair: Pair, verdicts: list[tuple[Difference, Verdict]], mask: Mask) -> None:
        self._pair, self._mask = pair, mask
        self._reasons = {steps: "id" for steps, _, _ in pair.id_columns}
        self._labels: dict[str, str] = {}
        self._kinds: dict[tuple[object, ...], str] = {}
        for loss in (pair.losses or [[]])[0]:
            self._kinds[fields.parse(loss.field), (), False] = "security"
        self._examples: set[At] = {()}  # the first few places of each finding, and those above them
        seen: Counter[object] = Counter()
        for one, (grade, grounds) in verdicts:
            if not isinstance(grounds, Breach):
                self._reasons[one.steps] = grounds.reason
                continue
            self._kinds[one.steps, one.at, one.before is ABSENT] = grounds.kind
            if one.moved:
                self._kinds.setdefault((one.at,), grounds.kind)
            why, at = cause.of(one, grounds, pair), one.at
            seen[like := (one.steps, family(grounds.kind), why.words * why.translates, grade)] += 1
            while at:
                if seen[like] <= MOST_EXAMPLES:
                    self._examples.add(at)
                at = at[0]
                self._kinds.setdefault((at,), grounds.kind)  # a difference inside a string marks the string

    def head(self, label: str, x: Any, y: Any, field: Field) -> Line:
        texts = [
            None if side is ABSENT else f"{label}{text}"
            for side, text in zip((x, y), shown.excerpts(x, y, field.steps, self._mask), strict=True)
        ]
        return Line(texts[0], texts[1], *self._mark(field, (), differs=x != y and field.key != "content-type"))

    def cookies(self, x: Any, y: Any, field: Field) -> Iterator[Line]:
        """A line for each, beside the one of its name. Only attributes are compared, in any order and case."""
        ours, theirs = (
            {} if side is ABSENT else {one.partition("=")[0]: one for one in side.split("\n")} for side in (x, y)
        )
        lines = [
            self.head("set-cookie: ", ours.get(name, ABSENT), theirs.get(name, ABSENT), field) for name in ours | theirs
        ]
        alike = [_attributes(line.before) == _attributes(line.after) for line in lines]
        for line, is_alike in zip(lines, alike, strict=True):
            yield Line(line.before, line.after, "same") if is_alike and not all(alike) else line

    def rows(self, x: Any, y: Any, field: Field, at: At, indent: str, labels: tuple[str, str]) -> Iterator[Line]:
        inner = indent + "  "
        if (
            (wrapped := self._pair.wrapped.get(at))
            and type(outer := (x, y)[wrapped[0]]) is dict
            and wrapped[1] in outer
        ):
            yield from self._unwrapped(x, y, field, at, indent, labels)
        elif type(x) is type(y) is dict and (x or y):
            yield Line(f"{indent}{labels[0]}{{", f"{indent}{labels[1]}{{", "same")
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
            yield Line(indent + "}", indent + "}", "same")
        elif type(x) is type(y) is list and (x or y):
            yield Line(
                f"{indent}{labels[0]}[",
                f"{indent}{labels[1]}[",
                *self._mark(field, at, differs=self._reordered(at), whole=False),
            )
            yield from self._items(x, y, field, at, inner)
            yield Line(indent + "]", indent + "]", "same")
        elif type(x) is type(y) is Text:
            for i, j in self._steps(at, len(x.lines), len(y.lines)):
                a, b = ABSENT if i is None else x.lines[i], ABSENT if j is None else y.lines[j]
                texts = [text and text.rstrip("\r\n") for text in shown.excerpts(a, b, field.steps, self._mask)]
                yield Line(
                    texts[0], texts[1], *self._mark(field, (at, j if i is None else i), differs=a != b, added=i is None)
                )
        elif x == y and type(x) is type(y) and labels[0] == labels[1] and (field.steps, at, False) not in self._kinds:
            yield from (Line(line, line, "same") for line in self.lines(x, field, indent, labels[0]))
        else:
            yield from self._unlike(
                x,
                y,
                field,
                indent,
                labels,
                self._mark(field, at, differs=x != y or labels[0] != labels[1], added=x is ABSENT),
            )

    def _unwrapped(self, x: Any, y: Any, field: Field, at: At, indent: str, labels: tuple[str, str]) -> Iterator[Line]:
        """The wrapper's own lines stand on one side only."""
        side, key = self._pair.wrapped[at]
        outer, inner, kind = (x, y)[side], indent + "  ", "field_added" if side else "field_removed"

        def one_sided(line: str) -> Line:
            return Line(None, line, "changed", kind) if side else Line(line, None, "changed", kind)

        yield one_sided(f"{indent}{labels[side]}{{")._replace(is_example=(at, key) in self._examples)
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
        self, x: Any, y: Any, field: Field, indent: str, labels: tuple[str, str], mark: _Mark
    ) -> Iterator[Line]:
        left, right = (list(self.lines(side, field, indent, label)) for side, label in zip((x, y), labels, strict=True))
        if type(x) is type(y) is str:
            both = zip(labels, shown.excerpts(x, y, field.steps, self._mask), strict=True)
            left, right = ([indent + label + json.dumps(text, ensure_ascii=False)] for label, text in both)
        for at, (a, b) in enumerate(zip_longest(left, right)):
            yield Line(a, b, mark[0]) if at else Line(a, b, *mark)

    def _items(self, x: list[Any], y: list[Any], field: Field, at: At, indent: str) -> Iterator[Line]:
        """In a long list, only the first items, the examples of findings and some more that differ are spelled out."""
        room = _MOST_ITEMS

        def treatment(step: tuple[int | None, int | None]) -> str:
            nonlocal room
            i, j = step
            if (at, j if i is None else i) in self._examples or (i is not None and (len(x) <= _LONG_LIST or i < 2)):
                return "shown"
            if i is None or j is None or ((at, i),) in self._kinds or (field.item.steps, (at, i), False) in self._kinds:
                room -= 1
                return "shown" if room >= 0 else "differs"
            return "same"

        treated = ((step, treatment(step)) for step in self._steps(at, len(x), len(y)))
        for is_shown, some in groupby(treated, lambda one: one[1] == "shown"):
            if not is_shown:
                counts = Counter(how for _, how in some)
                differing = f", {counts['differs']} of them changed," * bool(counts["differs"])
                yield Line(None, None, "fold", f"{counts.total()} items{differing}")
                continue
            for (i, j), _ in some:
                if i is not None and j is not None:
                    yield from self.rows(x[i], y[j], field.item, (at, i), indent, ("", ""))
                else:
                    mark = self._mark(field, (at, j if i is None else i), differs=True, added=i is None, whole=False)
                    yield from self._unlike(
                        ABSENT if i is None else x[i], ABSENT if j is None else y[j], field.item, indent, ("", ""), mark
                    )

    def _steps(self, at: At, size_a: int, size_b: int) -> Iterator[tuple[int | None, int | None]]:
        if not (listing := self._pair.listings.get(at)):
            yield from ((i, i if i < size_b else None) for i in range(size_a))
            return
        partner, added = dict(listing.alignment.pairs), sorted(listing.alignment.added, reverse=True)
        for i in range(size_a):
            while added and added[-1] < partner.get(i, -1):
                yield None, added.pop()
            yield i, partner.get(i)
        yield from ((None, j) for j in reversed(added))

    def _reordered(self, at: At) -> bool:
        return at in self._pair.listings and self._pair.listings[at].alignment.reordered

    def _mark(self, field: Field, at: At, *, differs: bool, added: bool = False, whole: bool = True) -> _Mark:
        kind = self._kinds.get((field.steps, at, added)) or (self._kinds.get((at,)) if whole and differs else None)
        if kind is None and differs and field.parent:
            kind = self._kinds.get((field.parent.child(Step.ID).steps, at, added))
        if kind:
            return "changed", kind, at in self._examples
        return ("noise", self._reasons.get(field.steps, "same content"), False) if differs else ("same", "", False)

    def _label(self, key: str) -> str:
        if key not in self._labels:
            self._labels[key] = json.dumps(self._mask.text(key)[:200], ensure_ascii=False) + ": "
        return self._labels[key]


def _attributes(cookie: str | None) -> set[str] | None:
    """The date on which it expires follows the clock."""
    parts = (part.strip().lower() for part in (cookie or "").split(";")[1:])
    return None if cookie is None else {"expires" if part.startswith("expires=") else part for part in parts}
