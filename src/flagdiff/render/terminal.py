"""The digest for a terminal."""

from collections.abc import Iterator

from flagdiff.model.report import Comparison, Fixed, Report
from flagdiff.render import wording
from flagdiff.render.escape import printable, shortened
from flagdiff.render.wording import Line, count

_STYLES = {"bold": "1", "dim": "2", "fail": "1;31", "pass": "1;32", "error": "1;33", "before": "31", "after": "32"}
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
        new = [line for line in lines if line.cause.blocking and line.cause.state == "new"]
        for risk, title in wording.RISKS.items():
            yield from self._section(title, [list(self._cause(line)) for line in new if line.cause.risk == risk])
        if step := next((line.findings[0].unsure for line in new if line.cause.risk == "unsure"), ""):
            yield self.paint(f"  To settle these, {step}.", "dim")
        known = [line for line in lines if line.cause.blocking and line.cause.state == "known"]
        yield from self._section("Open bugs", [list(self._cause(line)) for line in known if line.cause.bug])
        brief = 1 if self._report.gate.fail_on != "any" else None
        yield from self._section("Intended", [list(self._cause(line))[:brief] for line in known if not line.cause.bug])
        yield from self._section(
            "Shown, not blocking", [list(self._cause(line)) for line in lines if not line.cause.blocking]
        )
        for title, entries in (
            ("Fixed (`flagdiff accept REPORT --prune` drops these from the baseline)", comparison.fixed),
            ("In the baseline, and not seen (`flagdiff accept REPORT ID --prune` drops one)", comparison.stale),
        ):
            yield from self._plain(title, [self._absent(some) for some in wording.absent(entries)])
        yield from self._plain("Security, resolved", wording.resolved(comparison))
        yield from self._plain("Never called", comparison.never_called)
        uncompared = [one for one in comparison.endpoints if one.verdict == "UNCOMPARED"]
        yield from self._plain("Not compared", [f"{wording.where(one)}  {one.note}  {one.test}" for one in uncompared])
        for title, assumed in (
            ("Noise, explained", False),
            ("Noise, assumed by its look; a control would check it", True),
        ):
            yield from self._plain(
                title, [self._noise(one) for one in wording.filtered(comparison) if one.assumed == assumed]
            )
        yield from self._plain("Rules", [f"{use.hidden:>6,}  hidden by {use.rule}" for use in comparison.rules])
        yield from self._plain("Left out", wording.not_taken_in(self._report, comparison))
        stats = ((comparison.before, comparison.before_stats), (comparison.after, comparison.after_stats))
        width = max(len(label) for label, _ in stats)
        traffic = [
            f"{label:{width}}  {wording.latency(one)}; 5xx or failed {wording.error_rate(one)}" for label, one in stats
        ]
        traffic += [
            f"{comparison.after:{width}}  new {', '.join(route.new_errors)} from {route.method} {route.path}"
            for route in comparison.routes
            if route.new_errors
        ]
        yield from self._plain("Latency and errors", traffic)
        yield from ("", f"Routes: {wording.routes(comparison) or 'none'}.", f"{wording.coverage(comparison)}.", "")

    def _section(self, title: str, entries: list[list[str]]) -> Iterator[str]:
        if entries:
            yield from ("", self.paint(title, "bold"))
            yield from (f"  {text}" for entry in entries[:_MOST_CAUSES] for text in entry)
            if len(entries) > _MOST_CAUSES:
                yield f"  … and {len(entries) - _MOST_CAUSES:,} more; --format json has them all"

    def _plain(self, title: str, texts: list[str]) -> Iterator[str]:
        return self._section(title, [[self.paint(text.rstrip())] for text in texts])

    def _cause(self, line: Line) -> Iterator[str]:
        cause, accepted = line.cause, line.findings[0].accepted
        subjects = ", ".join(cause.subjects[:_MOST_FIELDS]) + (", …" if len(cause.subjects) > _MOST_FIELDS else "")
        name = f"{self.paint(cause.id, 'dim')}  " * bool(cause.id)
        remarks = "".join(f" ({remark})" for remark in wording.remarks(line))
        yield f"{name}{self.paint(subjects, 'bold')}: {self.paint(cause.cause + remarks)}"
        if not line.before == line.after == wording.NOTHING and not wording.is_in_its_name(line):
            yield f"    {self.paint(line.before, 'before')} → {self.paint(line.after, 'after')}"
        if cause.bug and accepted:
            yield "    " + self.paint(f"open since {accepted.since or 'it was accepted'}: {accepted.reason}")
        if asked := wording.asked(line):
            yield "    " + self.paint(f"asked: {asked}", "dim")
        for finding in line.findings[:_MOST_PLACES]:
            subject = finding.subject * (len(cause.subjects) > 1 and finding.field is not None)
            parts = [finding.id, subject, wording.where(finding), finding.test]
            yield "    " + self.paint("  ".join(filter(None, parts)), "dim")
        if len(line.findings) > _MOST_PLACES:
            more = f"… and {len(line.findings) - _MOST_PLACES:,} more, on {count(cause.routes, 'route')} in all"
            yield "    " + self.paint(more, "dim")

    @staticmethod
    def _absent(some: list[Fixed]) -> str:
        one, routes = some[0], {wording.where(one) for one in some}
        place = min(routes) if len(routes) == 1 else count(len(routes), "route")
        return f"{one.id}  {one.change or one.field or one.kind}  {place}{one.why and f': {one.why}'}"

    @staticmethod
    def _noise(one: wording.Filtered) -> str:
        more = f" and {len(one.fields) - _MOST_FIELDS} more" if len(one.fields) > _MOST_FIELDS else ""
        fields = shortened(", ".join(one.fields[:_MOST_FIELDS]), 80)
        return f"{one.values:>6,}  {one.reason:9}  {fields}{more} ({shortened(one.why, 90)})"


def render(report: Report, *, colour: bool = False, report_path: str | None = None, baseline_path: str = "") -> str:
    """Warnings and errors are not in it: commands print those to standard error."""
    digest = _Digest(report, colour)
    lines = [text for comparison in report.comparisons for text in digest.comparison(comparison)]
    lines.append(digest.paint(f"flagdiff {wording.headline(report)}", report.verdict))
    lines += [wording.readiness(report)] * (report.verdict != "error")
    if wording.has_undecided(report):
        again = "" if report_path else "run this again with --out flagdiff-report, and "
        command = wording.accept_command(report_path or "flagdiff-report/report.json", baseline_path)
        lines += [
            f"To settle a change, {again}put its id in place of ID; add `--as bug` if it is one:",
            f"  {printable(command)}",
        ]
    return "\n".join(lines) + "\n"
