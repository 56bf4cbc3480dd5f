"""The digest for a terminal."""

from collections.abc import Iterator

from flagdiff.model.kinds import KINDS
from flagdiff.model.report import Comparison, Report
from flagdiff.render import wording
from flagdiff.render.escape import printable, shortened
from flagdiff.render.wording import Line, count

_STYLES = {"bold": "1", "dim": "2", "fail": "1;31", "pass": "1;32", "error": "1;33", "before": "31", "after": "32"}
_MAY_BE_CHANCE = {KINDS[kind].phrase for kind in ("value_changed", "order_changed")}
_CONTROL_HINT = "If some values or orders move by themselves, a second run with the flag off (--control) will tell."
_MOST_CAUSES, _MOST_PLACES, _MOST_FIELDS = 40, 3, 4


class _Digest:
    def __init__(self, report: Report, colour: bool) -> None:
        self._report, self._colour = report, colour

    def paint(self, text: str, style: str = "") -> str:
        text = printable(text)
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self._colour and style else text

    def comparison(self, comparison: Comparison) -> Iterator[str]:
        runs = {run.label: run for run in self._report.runs}
        sides = [f"{label} ({count(runs[label].exchanges, 'call')})" for label in (comparison.before, comparison.after)]
        control = "".join(f", control {run.label}" for run in self._report.controls)
        yield self.paint(f"Comparing {sides[0]} with {sides[1]}{control}", "bold")
        lines = wording.lines(comparison)
        for title, chosen in (
            ("New", [line for line in lines if line.cause.blocking and line.cause.state == "new"]),
            ("Known", [line for line in lines if line.cause.blocking and line.cause.state == "known"]),
            ("Shown, not blocking", [line for line in lines if not line.cause.blocking]),
        ):
            brief = title == "Known" and self._report.gate.fail_on != "any"
            yield from self._section(title, [list(self._cause(line))[: 1 if brief else None] for line in chosen])
        fixed = [f"{one.id}  {one.field or one.kind}  {wording.where(one)}" for one in comparison.fixed]
        yield from self._plain("Fixed (`flagdiff accept REPORT --prune` drops these from the baseline)", fixed)
        yield from self._plain(
            "Security, resolved", [f"{one.cause}  {wording.where(one)}" for one in comparison.resolved]
        )
        uncompared = [one for one in comparison.endpoints if one.verdict == "UNCOMPARED"]
        yield from self._plain("Not compared", [f"{wording.where(one)}  {one.note}  {one.test}" for one in uncompared])
        yield from self._plain("Filtered as noise", [self._noise(one) for one in wording.filtered(comparison)])
        yield from self._plain("Rules", [f"{use.hidden:>6,}  hidden by {use.rule}" for use in comparison.rules])
        yield from self._plain("Left out", wording.not_taken_in(self._report, comparison))
        stats = ((comparison.before, comparison.before_stats), (comparison.after, comparison.after_stats))
        width = max(len(label) for label, _ in stats)
        traffic = [
            f"{label:{width}}  {wording.latency(one)}; 5xx or failed {wording.error_rate(one)}" for label, one in stats
        ]
        traffic += [
            f"only {comparison.after} answered {', '.join(route.new_errors)} on {route.method} {route.path}"
            for route in comparison.routes
            if route.new_errors
        ]
        yield from self._plain("Latency and errors", traffic)
        yield ""

    def _section(self, title: str, entries: list[list[str]]) -> Iterator[str]:
        if entries:
            yield from ("", self.paint(title, "bold"))
            yield from (f"  {text}" for entry in entries[:_MOST_CAUSES] for text in entry)
            if len(entries) > _MOST_CAUSES:
                yield f"  … and {len(entries) - _MOST_CAUSES:,} more; --format json has them all"

    def _plain(self, title: str, texts: list[str]) -> Iterator[str]:
        return self._section(title, [[self.paint(text.rstrip())] for text in texts])

    def _cause(self, line: Line) -> Iterator[str]:
        cause = line.cause
        subjects = ", ".join(cause.subjects[:_MOST_FIELDS]) + (", …" if len(cause.subjects) > _MOST_FIELDS else "")
        yield f"{self.paint(subjects, 'bold')} {self.paint(cause.cause)}, {count(cause.endpoints, 'endpoint')}"
        if not line.before == line.after == wording.NOTHING and cause.cause != f"{line.before} → {line.after}":
            yield f"    {self.paint(line.before, 'before')} → {self.paint(line.after, 'after')}"
        for finding in line.findings[:_MOST_PLACES]:
            parts = [finding.id, finding.subject * (len(cause.subjects) > 1), wording.where(finding), finding.test]
            if finding.score is not None:
                parts.append(f"(similarity {finding.score})")
            if finding.accepted and finding.accepted.expired:
                parts.append(f"(its acceptance expired after {finding.accepted.until})")
            yield "    " + self.paint("  ".join(filter(None, parts)), "dim")
        if len(line.findings) > _MOST_PLACES:
            yield "    " + self.paint(f"… and {len(line.findings) - _MOST_PLACES:,} more", "dim")

    @staticmethod
    def _noise(one: wording.Filtered) -> str:
        more = f" and {len(one.fields) - _MOST_FIELDS} more" if len(one.fields) > _MOST_FIELDS else ""
        return f"{one.values:>6,}  {one.reason:9}  {shortened(', '.join(one.fields[:_MOST_FIELDS]), 100)}{more}"


def render(report: Report, *, colour: bool = False, report_path: str | None = None, baseline_path: str = "") -> str:
    """Warnings and errors are not in it: commands print those to standard error."""
    digest = _Digest(report, colour)
    lines = [text for comparison in report.comparisons for text in digest.comparison(comparison)]
    if not report.controls and any(one.cause in _MAY_BE_CHANCE and one.state == "new" for one in report.findings):
        lines += [digest.paint(_CONTROL_HINT, "dim"), ""]
    lines.append(digest.paint(f"flagdiff {wording.headline(report)}", report.verdict))
    if finding := wording.first_to_accept(report):
        again = "" if report_path else "run this again with --out flagdiff-report, and "
        command = wording.accept_command([finding.id], report_path or "flagdiff-report/report.json", baseline_path)
        lines += [
            f"If a change is intended, {again}accept it by its id (or all, with no id):",
            f"  {printable(command)}",
        ]
    return "\n".join(lines) + "\n"
