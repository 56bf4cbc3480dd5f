"""A shard that got no tests, told apart from a suite that crashed before it recorded anything."""

from itertools import combinations
from pathlib import Path

from flagdiff import text
from flagdiff.model.report import Comparison, Report, Run
from flagdiff.pipeline.sources import Source


def report_of(sources: list[Source], controls: list[Source]) -> Report | None:
    """A report for `merge` to count, where every run passed and left nothing."""
    if not all(_passed_with_nothing(path) for source in (*sources, *controls) for path in source.paths):
        return None
    return Report(
        runs=[Run(label=source.label, exchanges=0) for source in sources],
        controls=[Run(label=source.label, exchanges=0) for source in controls],
        comparisons=[Comparison(before=one.label, after=two.label) for one, two in combinations(sources, 2)],
    )


def _passed_with_nothing(folder: Path) -> bool:
    """Playwright leaves this one file in its output folder, however few tests it ran."""
    outcome = folder / ".last-run.json"
    try:
        alone = all(path == outcome for path in folder.iterdir())
        return alone and text.load_json(outcome.read_bytes(), dict).get("status") == "passed"
    except (OSError, ValueError):
        return False
