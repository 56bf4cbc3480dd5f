// The first tab: the changes in a list, the riskiest first, beside the one that is selected.

/** One entry for each change, and one for each baseline entry that did not occur. `ids` accept it. */
function entriesOf(report, comparison) {
  const byId = new Map(comparison.findings.map((finding) => [finding.id, finding]));
  const changes = comparison.causes.map((cause) => {
    const [group, findings] = [groupOf(cause), cause.findings.map((id) => byId.get(id)).filter(Boolean)];
    const ids = cause.id ? [cause.id] : cause.findings; // reports of the first release name no change
    return { ...cause, group, findings, whole: findings, ids, isUnsure: group === "new" && cause.risk === "unsure" };
  });
  const absent = ["fixed", "stale"].flatMap((group) =>
    [...grouped(comparison[group], (one) => one.id)].map(([id, places]) => ({
      id,
      group,
      subjects: places[0].change ? [] : [places[0].field ?? `${places[0].method} ${places[0].path}`],
      cause: places[0].change || (report.kinds[places[0].kind] ?? places[0].kind),
      sides: [null, null],
      findings: places.map((one) => ({ ...one, id: `${group}-${id}`, route: `${one.method} ${one.path}` })),
    })),
  );
  return Object.keys(GROUPS).flatMap((group) => [...changes, ...absent].filter((entry) => entry.group === group));
}

/** The ids of the findings that a link may mean: by their own id or their change's, or by the start of either. */
function findingsNamed(report, comparison, given) {
  const names = new Map();
  for (const { id, findings } of entriesOf(report, comparison)) {
    if (!names.has(id)) names.set(id, findings[0].id);
    for (const finding of findings) names.set(finding.id, finding.id);
  }
  if (names.has(given)) return [names.get(given)];
  return [...names].filter(([name]) => given.length >= 4 && name.startsWith(given)).map(([, id]) => id);
}

/** The entry with only some of its findings, and with the values of the first of those. */
function narrowed(entry, keep) {
  const findings = entry.findings.filter(keep);
  const example = findings[0] !== entry.findings[0] && findings[0]?.examples?.[0];
  return { ...entry, findings, sides: example ? example.slice(1) : entry.sides };
}

function changeRow(entry) {
  const [first] = entry.findings;
  const others = new Set(entry.findings.map((one) => one.route)).size - 1;
  return [
    h("div.title", causeTitle(entry)),
    entry.group === "intended" ? h("div.settled", beforeAndAfter(entry.sides)) : beforeAndAfter(entry.sides),
    entry.group === "bug" && h("div.note", `${openSince(first.accepted)}: ${first.accepted.reason}`),
    h("div.where", endpointName(first), others > 0 && h("span.others", `+${count(others, "route")}`)),
  ];
}

function changesTab(view) {
  const all = entriesOf(view.report, view.comparison);
  if (!all.length) return nothingFound(view);
  const split = h("div.split");
  const groups = [...grouped(all, (entry) => entry.group)].map(([value, entries]) => ({
    value,
    label: GROUPS[value][0],
    tone: GROUPS[value][1],
    count: entries.length,
  }));
  const kinds = grouped(
    all.flatMap((entry) => entry.findings),
    (finding) => finding.kind,
  );
  const chosenKind = () => filters.chosen("kind", ["all", ...kinds.keys()]);
  const chosenGroup = () => filters.chosen("show", ["all", ...groups.map((group) => group.value)]);
  const listed = () => filtered(view, all, chosenGroup(), chosenKind());
  const draw = () => {
    const entries = listed();
    const [wanted, wasOpen] = [place.get("finding"), split.classList.contains("opened")];
    view.remember(holderOf(entries, wanted) >= 0 ? wanted : (entries[0]?.findings[0].id ?? null));
    showChanges(view, split, entries);
    split.classList.toggle("opened", wasOpen && place.get("finding") === wanted);
    noteSide(split);
  };
  if (place.get("finding") !== null && holderOf(listed(), place.get("finding")) < 0) place.set(UNFILTERED);
  showChanges(view, split, listed());
  const onchange = (event) => {
    place.set({ kind: event.target.value === "all" ? null : event.target.value });
    draw();
  };
  const option = (value, label) => h("option", { value, selected: value === chosenKind() }, label);
  return [
    h(
      "div.toolbar",
      searchBox("Search fields, URLs, tests, values", draw),
      groups.length > 1 && filterChoice("show", "State", [ALL, ...groups], draw),
      h(
        "select",
        { "aria-label": "Kind", onchange },
        option("all", "Every kind"),
        [...kinds].map(([kind, some]) => option(kind, `${inWords(kind)} (${number(some.length)})`)),
      ),
    ),
    split,
    keysHint(),
  ];
}

const holderOf = (entries, id) => entries.findIndex((entry) => entry.findings.some((one) => one.id === id));

function filtered({ comparison }, all, group, kind) {
  const matches = filters.matcher();
  const callsOf = (one) => one.calls?.map((at) => [comparison.calls[at]?.url, comparison.calls[at]?.request_id]);
  const passes = (entry, one) =>
    [one.kind, "all"].includes(kind) &&
    matches(
      entry.id,
      entry.cause,
      one.id,
      one.route,
      one.test,
      one.field,
      one.kind,
      one.asked,
      one.examples,
      callsOf(one),
      one.accepted?.reason,
    );
  return all
    .filter((entry) => [entry.group, "all"].includes(group))
    .map((entry) => narrowed(entry, (one) => passes(entry, one)))
    .filter((entry) => entry.findings.length);
}

function showChanges(view, split, entries) {
  if (!entries.length) return fill(split, h("p.empty", "No change matches."));
  const listedUnder = ({ group, risk, isUnsure, findings }) => {
    if (isUnsure) return [view.report.risks[risk], "warn", `To settle these, ${findings[0].unsure}.`];
    if (group === "new") return [view.report.risks[risk], "bad"];
    return group === "bug" ? ["Open bugs", "warn"] : GROUPS[group];
  };
  listAndDetail(split, {
    noun: "change",
    items: entries,
    start: Math.max(holderOf(entries, place.get("finding")), 0),
    isNamed: place.get("finding") !== null,
    listedUnder,
    row: changeRow,
    detail: (entry) => changeDetail(view, entry),
    onselect: (entry) => view.remember(entry.findings[0].id),
  });
}

function nothingFound({ report, comparison, labels }) {
  const noisy = sum(comparison.noise.map((noise) => noise.count));
  const passed = report.verdict !== "error";
  return h(
    "div.empty.large",
    h("h2", passed ? `No change between ${labels.map(quoted).join(" and ")}` : "No change, but no proof of a match"),
    h(
      "p",
      `${number(comparison.compared)} of ${count(comparison.paired, "body", "bodies")} compared; `,
      `${count(noisy, "difference")} filtered as noise.`,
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
  return h("p.keys", hint("jk", "next and previous change"), hint("np", "its findings"), hint("/", "search"));
}

/** A link from another tab to a finding. */
function findingLink(view, finding, label) {
  const to = { ...UNFILTERED, tab: null, list: null, finding: finding.id };
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    view.go(to);
  };
  return h("a.link", { href: place.with(to), onclick }, [label]);
}
