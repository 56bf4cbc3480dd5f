// Each test's calls to each route, with their verdict, and their structure and values apart.

const SETTLED = { bug: STANDINGS["open bugs"], intended: STANDINGS["as agreed"], notice: GROUPS.notice };

function endpointsTab(view) {
  const findingsOf = grouped(view.comparison.findings, endpointKey);
  const verdicts = { MISMATCH: STATUSES.MISMATCH, MISSING: STATUSES.MISSING, ...SETTLED, ...STATUSES };
  const judged = (endpoint) => {
    const own = findingsOf.get(endpointKey(endpoint)) ?? [];
    const groups = new Set(own.map(groupOf));
    const differs = ["MISMATCH", "MISSING"].includes(endpoint.verdict);
    const settled = differs && !groups.has("new") && Object.keys(SETTLED).find((group) => groups.has(group));
    return { ...endpoint, own, verdict: settled || endpoint.verdict };
  };
  const byVerdict = grouped(view.comparison.endpoints.map(judged), (endpoint) => endpoint.verdict);
  const present = Object.keys(verdicts).filter((verdict) => byVerdict.has(verdict));
  const cells = (endpoint) => {
    const [label, tone] = verdicts[endpoint.verdict];
    const aspect = (status) =>
      status === "MISMATCH"
        ? h(`span.aspect.${tone}`, "Differs")
        : h(`span.aspect.${STATUSES[status][1]}`, STATUSES[status][0]);
    const link = (one) => h("div", findingLink(view, one, [one.field && [h("code", one.field), " "], one.cause]));
    return [
      badge(label, tone),
      endpointCell(endpoint),
      aspect(endpoint.structure),
      aspect(endpoint.values),
      [someLinks(endpoint.own.map(link)), endpoint.note && h("div.faint", endpoint.note)],
    ];
  };
  const rows = h("div");
  const draw = () => {
    const [verdict, matches] = [filters.chosen("show", ["all", ...present]), filters.matcher()];
    const chosen = (verdict === "all" ? present : [verdict])
      .flatMap((one) => byVerdict.get(one))
      .filter((one) => matches(one.route, one.test, one.note));
    const columns = [
      ["Verdict", "tight"],
      ["Endpoint", "wide"],
      ["Structure", "tight"],
      ["Values", "tight"],
      ["Findings", "wide"],
    ];
    fill(rows, table(columns, chosen, cells, "No endpoint matches."));
  };
  draw();
  const options = present.map((value) => ({
    value,
    label: verdicts[value][0],
    tone: verdicts[value][1],
    count: byVerdict.get(value).length,
  }));
  return [
    h(
      "div.toolbar",
      searchBox("Search paths and tests", draw),
      filterChoice("show", "Verdict", [ALL, ...options], draw),
    ),
    rows,
  ];
}
