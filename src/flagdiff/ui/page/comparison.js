// A comparison as the report page, whose Accept buttons write to the project's baseline.

async function comparisonPage(project, comparison, redraw) {
  if (!/^\d{1,9}$/.test(comparison))
    throw new Error("this link names no comparison; pick one from the project's history");
  const path = pathOf(project, "comparisons", comparison);
  const { report, then, baseline, entries } = await ask(path);
  const accept = ({ entry, ids, findings, as }) => {
    const touched = [...ids, ...findings.map((finding) => finding.id)];
    const seen = Object.fromEntries(touched.map((id) => [id, entries[id] ?? null]));
    const what = ids === entry.ids ? "the change" : "this finding";
    openDialog({
      title: `Accept ${what}${as === "bug" ? " as an open bug" : ""}`,
      action: "Accept",
      content: acceptFields({ entry, findings, as, isAlone: ids !== entry.ids }, entries[ids[0]], baseline),
      async onsubmit({ reason, until, any_value, any_test }) {
        const terms = { reason, bug: as === "bug", until: until || null, any_value: !!any_value, any_test: !!any_test };
        await ask(`${path}/accept`, { ids, seen, ...terms });
        return () => {
          toast(`Accepted ${what}`);
          place.set({ finding: nextToReview(report, findings) });
          redraw();
        };
      },
    });
  };
  return [
    then &&
      h("p.callout.info.since", `Shown with the baseline as it is now. When the runs were compared, flagdiff ${then}.`),
    reportPage(report, { accept }),
  ];
}

function acceptFields({ entry, findings, as, isAlone }, earlier, baseline) {
  const [first] = findings;
  const title = isAlone ? { subjects: [first.field].filter(Boolean), cause: first.cause } : entry;
  const routes = new Set(findings.map((finding) => finding.route)).size;
  const reason = h("input", { name: "reason", required: true, autocomplete: "off" });
  return [
    h("p", causeTitle(title), " on ", routes > 1 ? count(routes, "route") : endpointName(first)),
    earlier && h("p.callout.warn", `These terms replace those that it was accepted on, ${earlier}`),
    labelled(as === "bug" ? "What is wrong, or where is it tracked?" : "Why is this intended?", reason),
    labelled("Until (optional)", h("input", { type: "date", name: "until", max: "9999-12-31" })),
    checkbox("any_value", "Whatever its values"),
    isAlone && checkbox("any_test", "In whichever test calls this route"),
    h("p.note", "Writes to ", h("code", baseline)),
  ];
}

/** The id of the new finding that follows those just accepted, in the order of the list. */
function nextToReview(report, findings) {
  const accepted = new Set(findings.map((finding) => finding.id));
  const fresh = newChanges(located(report).comparison).flatMap((cause) => cause.findings);
  const from = Math.max(
    fresh.findIndex((id) => accepted.has(id)),
    0,
  );
  return [...fresh.slice(from), ...fresh].find((id) => !accepted.has(id)) ?? findings[0].id;
}
