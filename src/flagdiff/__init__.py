"""Compare the API responses that a test suite recorded with a feature flag off and on.

The names below are the library. Every submodule is private, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from flagdiff.errors import FlagdiffError
    from flagdiff.model.report import Finding, Report
    from flagdiff.pipeline.api import accept, compare, merge
    from flagdiff.pipeline.drifting import drift
    from flagdiff.recording.values import assert_passes, compare_values
    from flagdiff.render.formats import format_report

__all__ = [
    "Finding",
    "FlagdiffError",
    "Report",
    "accept",
    "assert_passes",
    "compare",
    "compare_values",
    "drift",
    "format_report",
    "merge",
]

_HOMES = {
    "errors": ("FlagdiffError",),
    "model.report": ("Finding", "Report"),
    "pipeline.api": ("accept", "compare", "merge"),
    "pipeline.drifting": ("drift",),
    "recording.values": ("assert_passes", "compare_values"),
    "render.formats": ("format_report",),
}


def __getattr__(name: str) -> Any:
    """Loads a name on first use, so that `flagdiff --help` pays for none of them."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"flagdiff.{module}"), name)
    raise AttributeError(f"module 'flagdiff' has no attribute {name!r}")
