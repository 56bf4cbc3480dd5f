"""Which baseline the printed accept command names."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from flagdiff.errors import FlagdiffError
from flagdiff.model.report import Report
from flagdiff.render import wording
from flagdiff.storage.baselines import DEFAULT, is_report


def with_a_baseline_to_edit(report: Report, baseline: Path) -> tuple[Report, Path]:
    """Where the baseline is an earlier report, the command writes another, and the report warns of that."""
    with suppress(FlagdiffError):
        if is_report(baseline):
            warning = (
                f"the baseline {baseline} is a report, and nothing can be accepted into it. The accept command writes "
                f"{DEFAULT}, which counts only once you name it as the baseline; to keep the report's changes, "
                f"accept that report into it too"
            )
            return replace(report, warnings=[*report.warnings, *[warning] * wording.has_undecided(report)]), DEFAULT
    return report, baseline
