// Every endpoint with its verdict, and its structure and values apart.

const MOST_LINKS = 4;

function endpointsTab(view) {
  const { endpoints, findings } = view.comparison;
  const byVerdict = grouped(endpoints, (endpoint) => endpoint.verdict);
  const verdicts = Object.keys(STATUSES).filter((verdict) => byVerdict.has(verdict));
  const findingsOf = grouped(findings, endpointKey);
  const aspect = (status) => h(`span.aspect.${STATUSES[status][1]}`, STATUSES[status][0]);
  const cells = (endpoint) => {
    const own = findingsOf.get(endpointKey(endpoint)) ?? [];
    const link = (one) => h("div", findingLink(view, one, [one.field && [h("code", one.field), " "], one.cause]));
    return [
      badge(...STATUSES[endpoint.verdict]),
      endpointCell(endpoint),
      aspect(endpoint.structure),
      aspect(endpoint.values),
      [
        own.slice(0, MOST_LINKS).map(link),
        own.length > MOST_LINKS &&
          h("details", h("summary", `${own.length - MOST_LINKS} more`), own.slice(MOST_LINKS).map(link)),
        endpoint.note && h("div.faint", endpoint.note),
      ],
    ];
  };
  const filter = { verdict: "all", matches: EVERYTHING };
  const rows = h("div");
  const draw = (changes) => {
    Object.assign(filter, changes);
    const chosen = (filter.verdict === "all" ? verdicts : [filter.verdict])
      .flatMap((verdict) => byVerdict.get(verdict))
      .filter((one) => filter.matches(one.method, one.path, one.host, one.test, one.note));
    const columns = [
      ["Verdict", "tight"],
      ["Endpoint", "wide"],
      ["Structure", "tight"],
      ["Values", "tight"],
      ["Findings", "wide"],
    ];
    fill(rows, table(columns, chosen, cells, "No endpoint matches."));
  };
  draw({});
  const options = verdicts.map((value) => ({
    value,
    label: STATUSES[value][0],
    tone: STATUSES[value][1],
    count: byVerdict.get(value).length,
  }));
  return [
    h(
      "div.toolbar",
      searchBox("Search paths and tests", (matches) => draw({ matches })),
      choice("Verdict", [{ value: "all", label: "All" }, ...options], "all", (verdict) => draw({ verdict })),
    ),
    rows,
  ];
}
