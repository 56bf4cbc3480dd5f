"""The pull request comment, and any other Markdown summary."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from jinja2 import PackageLoader, StrictUndefined, TemplateError, Undefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from flagdiff.errors import FlagdiffError
from flagdiff.model import baseline
from flagdiff.model.report import Comparison, Endpoint, Report, Route
from flagdiff.render import escape, wording
from flagdiff.render.wording import Line

COMMENT_BYTES = 65_000

# How many open entries, folded entries and pairs of runs to show: the first step that fits is taken.
_STEPS = (
    *((200, folded, None) for folded in (100, 25, 5, 0)),
    *((most, 0, None) for most in (100, 50, 20, 5)),
    (5, 0, 3),
    (0, 0, 1),
)


class PolicyChange(NamedTuple):
    """One thing that a pull request does to the baseline or the settings."""

    does: str
    subject: str
    detail: str = ""
    reason: str = ""


@dataclass(frozen=True)
class Page:
    """What the Markdown says beside the report."""

    report_path: str = "flagdiff-report/report.json"
    baseline_path: str = baseline.FILE_NAME
    fetch_command: str = ""  # brings the report onto the reader's machine
    title: str = ""  # tells this comment from others on the same pull request
    commit: str = ""
    run_url: str = ""
    readiness: bool = False  # lead with the figures that a release decision needs
    policy_changes: list[PolicyChange] = field(default_factory=list)
    policy_counts: bool = True  # whether those changes had a say in this verdict
    template: tuple[str, str] | None = None  # a user's own: (its name, its source)
    most_bytes: int = COMMENT_BYTES


class Sections(NamedTuple):
    """One pair of runs, sorted for the template."""

    comparison: Comparison
    new: list[Line]
    known: list[Line]
    security: list[Line]
    slower: list[Line]
    notices: list[Line]
    uncompared: list[Endpoint]
    filtered: list[wording.Filtered]
    left_out: list[str]
    routes: list[Route]  # those with new errors first, then by how much slower they got


def render(report: Report, page: Page | None = None) -> str:
    """Stays within `page.most_bytes` by dropping whole entries, the folded ones first."""
    page = page or Page()
    sections = [_sections(report, comparison) for comparison in report.comparisons]
    command = wording.accept_command(page.report_path, page.baseline_path) * wording.has_undecided(report)
    values = {"report": report, "page": page, "accept_command": command, "risks": wording.RISKS}
    sections.sort(key=lambda section: not section.new)
    name, source = page.template or ("", "")
    try:
        if page.template and not source.strip():
            raise ValueError("is empty")
        template = _environment().from_string(source) if source else _environment().get_template("comment.md.j2")
        for most, most_folded, pairs in _STEPS:
            text = template.render(values, most=most, most_folded=most_folded, sections=sections[:pairs]).strip() + "\n"
            if len(text.encode()) <= page.most_bytes:
                return text
    except Exception as error:
        if not page.template:
            raise
        line = f"line {error.lineno}: " if isinstance(error, TemplateError) and hasattr(error, "lineno") else ""
        raise FlagdiffError(f"{name}: {line}{error}") from None
    raise FlagdiffError(f"{name or 'the comment'}: does not fit in {page.most_bytes} bytes; cut its lists to `most`")


def headline(report: Report) -> str:
    """A job can end before anything is compared, and then there is nothing to count."""
    return wording.headline(report) if report.comparisons else "has no verdict: nothing was compared"


def _sections(report: Report, comparison: Comparison) -> Sections:
    lines: dict[str, list[Line]] = {name: [] for name in ("new", "known", "security", "slower", "notices")}
    for line in wording.lines(comparison):
        kind = line.findings[0].kind
        lines[line.cause.state if line.cause.blocking else kind if kind in lines else "notices"].append(line)
    return Sections(
        comparison,
        **lines,
        uncompared=[endpoint for endpoint in comparison.endpoints if endpoint.verdict == "UNCOMPARED"],
        filtered=wording.filtered(comparison),
        left_out=wording.not_taken_in(report, comparison),
        routes=sorted(
            comparison.routes, key=lambda one: (not one.new_errors, (one.before.p50 or 0) - (one.after.p50 or 0))
        ),
    )


def _finalize(value: Any) -> Any:
    """Whatever a template prints without a filter is printed as code, so no template can let recorded text loose."""
    if isinstance(value, escape.Safe | int | float | Undefined):
        return value
    return "" if value is None else escape.code(value)


class _Environment(ImmutableSandboxedEnvironment):
    def call(self, context: Any, callee: Any, /, *args: Any, **kwargs: Any) -> Any:
        """What a macro or `super()` returns is a template's own output, and has been escaped already."""
        result = super().call(context, callee, *args, **kwargs)
        is_output = type(callee).__name__ in ("Macro", "BlockReference")
        return escape.Safe(result) if is_output else result


@cache
def _environment() -> ImmutableSandboxedEnvironment:
    environment = _Environment(
        loader=PackageLoader("flagdiff.render"),
        undefined=StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        code=escape.code,
        prose=escape.prose,
        fenced=escape.fenced,
        untabled=escape.untabled,
        link=lambda url, text: escape.Safe(f"[{escape.prose(text)}](<{escape.printable(url).replace('>', '%3E')}>)"),
        count=lambda number, *nouns: escape.Safe(wording.count(number, *nouns)),
        where=wording.where,
        sides=wording.sides,
        remarks=wording.remarks,
        asked=wording.asked,
        absent=wording.absent,
        resolved=wording.resolved,
        readiness=lambda report: escape.Safe(wording.readiness(report)),
        standings=lambda comparison: escape.Safe(wording.routes(comparison)),
        coverage=lambda comparison: escape.Safe(wording.coverage(comparison)),
        headline=lambda report: escape.Safe(headline(report)),
        latency=lambda stats: escape.Safe(wording.latency(stats)),
        error_rate=lambda stats: escape.Safe(wording.error_rate(stats)),
        share_matching=lambda comparison: escape.Safe(wording.share_matching(comparison)),
    )
    return environment
