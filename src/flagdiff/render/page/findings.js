// The first tab: the causes in a list, beside the one that is selected.

/** One entry for each cause, and one for each field and kind among the fixed baseline entries. */
function entriesOf({ report, comparison }) {
  const byId = new Map(comparison.findings.map((finding) => [finding.id, finding]));
  const causes = comparison.causes.map((cause) => ({
    ...cause,
    group: groupOf(cause),
    findings: cause.findings.map((id) => byId.get(id)).filter(Boolean),
  }));
  const subjectOf = (one) => one.field ?? `${one.method} ${one.path}`;
  const fixed = [...grouped(comparison.fixed, (one) => `${one.kind} ${subjectOf(one)}`).values()].map((findings) => ({
    group: "fixed",
    subjects: [subjectOf(findings[0])],
    cause: report.kinds[findings[0].kind] ?? findings[0].kind,
    sides: [null, null],
    findings,
  }));
  return Object.keys(GROUPS).flatMap((group) => [...causes, ...fixed].filter((entry) => entry.group === group));
}

/** The entry with only some of its findings, and with the values of the first of those. */
function narrowed(entry, keep) {
  const findings = entry.findings.filter(keep);
  const example = findings[0] !== entry.findings[0] && findings[0]?.examples?.[0];
  return { ...entry, findings, sides: example ? example.slice(1) : entry.sides };
}

function causeRow(entry) {
  const others = new Set(entry.findings.map(endpointKey)).size - 1;
  return [
    h("div.title", causeTitle(entry)),
    beforeAndAfter(entry.sides),
    h("div.where", endpointName(entry.findings[0]), others > 0 && h("span.others", `+${count(others, "endpoint")}`)),
  ];
}

function findingsTab(view) {
  const all = entriesOf(view);
  if (!all.length) return nothingFound(view);
  const filter = { group: "all", kind: "all", matches: EVERYTHING };
  const split = h("div.split");
  const passes = (entry, one) =>
    (filter.kind === "all" || one.kind === filter.kind) &&
    filter.matches(one.id, one.method, one.path, one.host, one.test, one.field, one.kind, entry.cause, one.examples);
  const draw = (changes, opened = false) => {
    Object.assign(filter, changes);
    const entries = all
      .filter((entry) => filter.group === "all" || entry.group === filter.group)
      .map((entry) => narrowed(entry, (one) => passes(entry, one)))
      .filter((entry) => entry.findings.length);
    if (entries.length) showCauses(view, split, entries, opened);
    else fill(split, h("p.empty", "No finding matches."));
  };
  draw({}, view.finding !== null);
  return [findingFilters(all, draw), split, keysHint()];
}

function findingFilters(all, draw) {
  const total = (entries) => sum(entries.map((entry) => entry.findings.length));
  const groups = [...grouped(all, (entry) => entry.group)].map(([value, entries]) => ({
    value,
    label: GROUPS[value][0],
    tone: GROUPS[value][1],
    count: total(entries),
  }));
  const kinds = grouped(
    all.flatMap((entry) => entry.findings),
    (finding) => finding.kind,
  );
  return h(
    "div.toolbar",
    searchBox("Search fields, paths, tests, values", (matches) => draw({ matches })),
    groups.length > 1 &&
      choice("State", [{ value: "all", label: "All" }, ...groups], "all", (group) => draw({ group })),
    h(
      "select",
      { "aria-label": "Kind", onchange: (event) => draw({ kind: event.target.value }) },
      h("option", { value: "all" }, "Every kind"),
      [...kinds].map(([kind, some]) => h("option", { value: kind }, `${inWords(kind)} (${number(some.length)})`)),
    ),
  );
}

function showCauses(view, split, entries, opened) {
  const start = entries.findIndex((entry) => entry.findings.some((one) => one.id === view.finding));
  listAndDetail(split, {
    noun: "cause",
    items: entries,
    start: Math.max(start, 0),
    opened,
    listedUnder: (entry) => GROUPS[entry.group],
    row: causeRow,
    detail: (entry) => causeDetail(view, entry),
    onselect: (entry) => view.remember(entry.findings[0].id),
  });
}

function nothingFound({ report, comparison, labels }) {
  const filtered = sum(comparison.noise.map((noise) => noise.count));
  const passed = report.verdict !== "error";
  return h(
    "div.empty.large",
    h(
      "h2",
      passed ? `No findings between ${labels.map(quoted).join(" and ")}` : "No findings, but no proof of a match",
    ),
    h(
      "p",
      `${number(comparison.compared)} of ${count(comparison.paired, "body", "bodies")} compared; `,
      `${count(filtered, "difference")} filtered as noise.`,
    ),
  );
}

function keysHint() {
  const hint = (keys, what) =>
    h(
      "span",
      [...keys].map((key) => h("kbd", key)),
      ` ${what}`,
    );
  return h("p.keys", hint("jk", "next and previous cause"), hint("np", "its findings"), hint("/", "search"));
}

/** A link from another tab to a finding. */
function findingLink(view, finding, label) {
  const to = { tab: "findings", finding: finding.id };
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    view.go(to);
  };
  return h("a.link", { href: place.with(to), onclick }, [label]);
}
