"""The tools. Their signatures and docstrings are what an agent is shown."""

from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec.structs import asdict
from pydantic import Field

from flagdiff.errors import FlagdiffError
from flagdiff.mcp import sections
from flagdiff.mcp.pages import page
from flagdiff.mcp.shelf import Shelf, Shelved
from flagdiff.model.drift import Drift, Sensitivity
from flagdiff.model.settings import Settings
from flagdiff.pipeline import api, drifting, recorded, workers
from flagdiff.pipeline.sources import RunSource, Source, sources_of
from flagdiff.projects.home import Projects
from flagdiff.storage import settings as settings_file

_ONE_RUN = "the paths of its files, folders or zips, or one label of `project`."

Offset = Annotated[int, Field(ge=0, description="Where to go on: the `next_offset` of the reply before.")]
ReportName = Annotated[
    str, Field(description="A `report` from another tool's reply, or the path of a report.json or its folder.")
]
InProject = Annotated[
    str | None, Field(description="Take the runs from this stored project, by label, with its settings.")
]


class Tools:
    def __init__(self, projects: Projects, config: Path | None) -> None:
        self._projects, self._config, self._shelf = projects, config, Shelf()
        self._last_drift: tuple[object, Drift] | None = None

    def list_projects(self, offset: Offset = 0) -> str:
        """List the stored projects, each with the labels of its runs."""
        found: list[dict[str, Any]] = []
        for name in self._projects.names():
            try:
                runs = self._projects.open(name).runs()
            except FlagdiffError as error:
                found.append({"name": name, "error": str(error)})
                continue
            described = [
                {"label": label, "tests": head.tests, "calls": head.calls, "captured": head.captured}
                for label, _, head in runs
            ]
            found.append({"name": name, "runs": described})
        return page({"folder": str(self._projects.folder.absolute())}, "projects", found, offset)

    def list_reports(self, project: Annotated[str, Field(description="Its name.")], offset: Offset = 0) -> str:
        """List a stored project's last comparisons, the newest first."""
        stored = self._projects.open(project)
        found = [
            {"report": str(stored.report_path(entry.number))}
            | {name: value for name, value in asdict(entry).items() if name != "version"}
            for entry in stored.history()
        ]
        return page({}, "reports", found, offset)

    def read_report(self, report: ReportName, section: sections.Section = "findings", offset: Offset = 0) -> str:
        """Read a report's verdict and one of its sections.

        changes: one item for each decision to make, the riskiest first; `flagdiff accept` takes its id.
        findings: every difference, each with its `change`. routes: how far the migration of each route is.
        endpoints: the verdict of each test's calls to a route. noise: what was filtered, with its evidence.
        latency: percentiles and errors by route. fixed: accepted changes whose old answer is back.
        stale: accepted changes that were not seen, and why. causes: the changes without their example values.
        """
        found = self._shelf.get(report).report
        return page({"report": report, **sections.head(found)}, section, sections.items(found, section), offset)

    def read_finding(
        self,
        report: ReportName,
        id: Annotated[str, Field(description="A finding's or a change's id, or its first four characters or more.")],
        show: Literal["diff", "before", "after"] = "diff",
        recording: Annotated[
            str | None, Field(description="That side's run, for a report.json that belongs to no project.")
        ] = None,
        offset: Offset = 0,
    ) -> str:
        """Read one finding: examples, the rule that would silence it, and each side's source file and cURL command.

        A change's id gives the first of its findings.
        `lines` are by `show`. diff: the two responses, with - and + where they differ and ~ at noise.
        before, after: that side's whole request and response, read from its source file.
        """
        shelved = self._shelf.get(report)
        comparison, finding = sections.find(shelved.report, id)
        if show == "diff":
            return page({"finding": sections.details(finding)}, "lines", sections.diff(comparison, finding), offset)
        label, call = getattr(comparison, show), getattr(finding, f"{show}_call")
        if call is None:
            raise FlagdiffError(f"finding {finding.id} has no call in {label}")
        known = next((source for source in shelved.sources if source.label == label), None)
        if not (source := Source(label, [Path(recording)]) if recording else known):
            raise FlagdiffError(f"{report}: does not say where the run {label} is; give its path as `recording`")
        run = next(run for run in shelved.report.runs if run.label == label)
        options = api.options_of(shelved.settings or self._settings(), raw=True, include_chaos=True)
        head = {"id": finding.id, "run": label, "recording": list(map(str, source.paths)), "source": call.source}
        return page(head, "lines", recorded.read(source, run, finding, call, options), offset)

    def response_diff(
        self,
        baseline: Annotated[
            list[str], Field(alias="baseline-directory", min_length=1, description=f"The earlier run: {_ONE_RUN}")
        ],
        candidate: Annotated[
            list[str], Field(alias="in-directory", min_length=1, description=f"The later run: {_ONE_RUN}")
        ],
        control: Annotated[
            str | None, Field(description="A second recording of the earlier backend: shows what moves by itself.")
        ] = None,
        semantic: Annotated[bool, Field(description="Compare prose by meaning, with a local embedding model.")] = False,
        project: InProject = None,
    ) -> str:
        """Compare the responses of two runs (Playwright traces, HAR files or proxymock RRPairs), with noise filtered.

        Gives the verdict, the riskiest changes and the first findings; pass its `report` to read_report for the rest.
        With `project`, that project's baseline applies, and the comparison is added to its history.
        """
        controls, jobs = [control] if control else [], workers.all_cores()
        if project is not None:
            if len(baseline) + len(candidate) > 2:
                raise FlagdiffError("with `project`, give one label for each run")
            stored = self._projects.open(project)
            entry, report = stored.compare([*baseline, *candidate], control=controls, semantic=semantic, jobs=jobs)
            name = str(stored.report_path(entry.number))
        else:
            runs, settings = [_run("baseline", baseline), _run("candidate", candidate)], self._settings()
            report = api.compare(*runs, control=[*controls], config=settings, semantic=semantic, jobs=jobs)
            name = self._shelf.put(Shelved(report, sources_of([*runs, *controls]), settings))
        head = {"report": name, **sections.head(report), "changes": sections.in_short(report)}
        return page(head, "findings", sections.items(report, "findings"), 0)

    def detect_drift(
        self,
        sources: Annotated[
            list[str], Field(min_length=2, description="Two runs or more: a path for each, or a label of `project`.")
        ],
        sensitivity: Sensitivity = "normal",
        project: InProject = None,
        offset: Offset = 0,
    ) -> str:
        """List every request and response field that differs between runs, without judging it.

        permissive: it differs in a pair of calls. normal: in more than one. strict: and takes three values or more.
        A response field comes with its flagdiff `rule`, and a request field with proxymock's wildcard `transform`.
        """
        asked, jobs = (sources, sensitivity, project), workers.all_cores()
        if offset and self._last_drift and self._last_drift[0] == asked:  # later pages are of the same result
            found = self._last_drift[1]
        elif project is not None:
            found = self._projects.open(project).drift(sources, sensitivity=sensitivity, jobs=jobs)
        else:
            found = drifting.drift(*sources, sensitivity=sensitivity, config=self._settings(), jobs=jobs)
        self._last_drift = asked, found
        head = {name: value for name, value in asdict(found).items() if name != "recommendations"}
        return page(head, "recommendations", found.recommendations, offset)

    def _settings(self) -> Settings:
        """Read at each call, since an agent may have just added a rule."""
        return settings_file.named_or_default(self._config)


def _run(label: str, paths: list[str]) -> RunSource:
    if not all(paths):
        raise FlagdiffError(f"{label}: the path is empty")
    return paths[0] if len(paths) == 1 else (label, paths)
