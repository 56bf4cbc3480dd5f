// A comparison as the report page, whose Accept buttons write to the project's baseline.

async function comparisonPage(project, comparison, redraw) {
  const path = pathOf(project, "comparisons", comparison);
  const { report, then, baseline } = await ask(path);
  const accept = (findings) =>
    openDialog({
      title: `Accept ${count(findings.length, "finding")}`,
      action: "Accept",
      content: acceptFields(findings, baseline),
      async onsubmit({ reason, until, any_value, any_test }) {
        const ids = findings.map((finding) => finding.id);
        const asked = { ids, reason, until: until || null, any_value: !!any_value, any_test: !!any_test };
        const { written } = await ask(`${path}/accept`, asked);
        return () => {
          toast(`Accepted ${count(written, "finding")}`);
          place.set({ finding: nextToReview(report, ids) });
          redraw();
        };
      },
    });
  return [
    then &&
      h(
        "p.callout.info.since",
        "Shown with the baseline as it is now. When the runs were compared: ",
        `${VERDICTS[then.verdict][0].toLowerCase()}, ${count(then.new, "new mismatch", "new mismatches")}.`,
      ),
    reportPage(report, { accept }),
  ];
}

function acceptFields(findings, baseline) {
  const [first] = findings;
  const subjects = [...new Set(findings.map((one) => one.field ?? `${one.method} ${one.path}`))];
  return [
    h("p", causeTitle({ subjects, cause: first.cause }), findings.length === 1 && [" on ", endpointName(first)]),
    labelled("Why is this intended?", h("input", { name: "reason", required: true, autocomplete: "off" })),
    labelled("Until (optional)", h("input", { type: "date", name: "until" })),
    checkbox("any_value", "Whatever its values"),
    checkbox("any_test", "In whichever test calls this path"),
    h("p.note", "Writes to ", h("code", baseline)),
  ];
}

/** The id of the new finding that follows those just accepted, in the order of the list. */
function nextToReview(report, ids) {
  const accepted = new Set(ids);
  const holds = (comparison) => comparison.findings.some(({ id }) => accepted.has(id));
  const { causes } = report.comparisons[Number(place.get("pair")) - 1] ?? report.comparisons.find(holds);
  const fresh = causes.filter((cause) => groupOf(cause) === "new").flatMap((cause) => cause.findings);
  const from = Math.max(
    fresh.findIndex((id) => accepted.has(id)),
    0,
  );
  return [...fresh.slice(from), ...fresh].find((id) => !accepted.has(id)) ?? ids[0];
}
