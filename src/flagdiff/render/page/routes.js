// How far the migration is: where each route stands, over all tests.

const MOST_LINKS = 4;

/** The first few, and the others on a click. */
function someLinks(links) {
  const rest = links.slice(MOST_LINKS);
  return [links.slice(0, MOST_LINKS), rest.length > 0 && h("details", h("summary", `${rest.length} more`), rest)];
}

function routeName(route) {
  const [method, ...rest] = route.split(" ");
  return endpointName({ method, path: rest.join(" ") });
}

function routesTab(view) {
  const { progress, causes, findings, endpoints, never_called } = view.comparison;
  const byStanding = grouped(progress, (one) => one.standing);
  const [findingsOf, endpointsOf] = [findings, endpoints].map((some) => grouped(some, (one) => one.route));
  const changeOf = new Map(causes.flatMap((cause) => cause.findings.map((id) => [id, cause])));
  const listed = Object.keys(GROUPS).flatMap((group) => causes.filter((cause) => groupOf(cause) === group));
  const ranks = new Map(listed.map((cause, at) => [cause, at]));
  const cells = ({ route, standing, was }) => {
    const changes = [...grouped(findingsOf.get(route) ?? [], (finding) => changeOf.get(finding.id))]
      .filter(([cause]) => cause)
      .sort(([a], [b]) => ranks.get(a) - ranks.get(b));
    const link = ([cause, some]) => {
      const subjects = [...new Set(some.map((one) => one.field).filter(Boolean))];
      const words = some.every((one) => one.cause === some[0].cause) ? some[0].cause : cause.cause;
      const title = findingLink(view, some[0], causeTitle({ subjects, cause: words }));
      return h("div", title, groupOf(cause) !== "new" && [" ", badge(...GROUPS[groupOf(cause)])]);
    };
    const calls = endpointsOf.get(route) ?? [];
    const notes = standing === "not compared" ? new Set(calls.map((one) => one.note).filter(Boolean)) : [];
    return [
      [badge(...STANDINGS[standing]), was && was !== standing && h("div.note", `was: ${was}`)],
      [routeName(route), h("div.test", count(calls.length, "test"))],
      [someLinks(changes.map(link)), [...notes].map((note) => h("div.faint", note))],
    ];
  };
  const rows = h("div");
  const draw = () => {
    const [standing, matches] = [filters.chosen("show", ["all", ...byStanding.keys()]), filters.matcher()];
    const chosen = (byStanding.get(standing) ?? progress).filter((one) => matches(one.route));
    const columns = [
      ["Standing", "tight"],
      ["Route", "wide"],
      ["Changes", "wide"],
    ];
    fill(rows, table(columns, chosen, cells, "No route matches."));
  };
  draw();
  const options = [...byStanding].map(([value, some]) => ({
    value,
    label: STANDINGS[value][0],
    tone: STANDINGS[value][1],
    count: some.length,
  }));
  return [
    h("div.toolbar", searchBox("Search routes", draw), filterChoice("show", "Standing", [ALL, ...options], draw)),
    rows,
    never_called.length > 0 &&
      section(
        "Never called",
        "The OpenAPI document has these operations, and the suite says nothing about them.",
        table(["Operation"], never_called, (route) => [routeName(route)]),
      ),
  ];
}
