// Latency and errors by side: in all, and for each method and path.

const rate = (some, calls) => (calls ? `${percent(some, calls)} (${number(some)} of ${number(calls)})` : "–");
const errorRate = (side) => rate(side.errors, side.calls);

function slowdown({ stats }) {
  const [before, after] = stats.map((side) => side.percentiles[0]);
  return before === null || after === null ? null : after - before;
}

const ROUTE_ORDERS = {
  "Most slowed": (route) => slowdown(route) ?? -Number.MAX_VALUE,
  Slowest: (route) => route.stats[1].percentiles[1] ?? -1,
  "Most failed": (route) => route.stats[1].errors,
  "Most called": (route) => route.stats[1].calls,
};

function trafficTab(view) {
  const { comparison, labels } = view;
  const { stats, routes } = comparison;
  const scale = stats.some((side) => side.samples) && latencyScale(stats);
  const failing = routes.filter((route) => route.new_errors.length);
  const statuses = (side) =>
    Object.entries(side.statuses)
      .map(([status, calls]) => `${statusName(status)} ×${number(calls)}`)
      .join(", ") || "–";
  return [
    h(
      "div.overview",
      scale ? latencyPlot(stats, labels, scale) : h("p.empty", "These recordings hold no durations."),
      totalsTable(stats, labels),
    ),
    failing.length > 0 &&
      section(
        "New error statuses",
        `A 4xx or a failure that only ${quoted(labels[1])} gave on a route.`,
        table(
          [["Route", "wide"], "New", ...labels.map((label) => [sideKey(label, labels.indexOf(label)), ""])],
          failing,
          (route) => [
            endpointName(route),
            route.new_errors.map((status) => [badge(statusName(status), "bad"), " "]),
            ...route.stats.map(statuses),
          ],
        ),
      ),
    section("By route", "Over all tests. A dot is the median, and its line reaches to p95.", trafficTable(view, scale)),
  ];
}

function totalsTable(stats, labels) {
  const facts = [
    ...["p50", "p95", "p99"].map((name, at) => [name, (side) => milliseconds(side.percentiles[at])]),
    ["Samples", (side) => number(side.samples)],
    [h("span", { title: "5xx, a gRPC error, or no response" }, "5xx or failed"), errorRate],
    ["4xx", (side) => rate(side.refused, side.calls)],
  ];
  const columns = ["All calls", ...labels.map((label, side) => [sideKey(label, side), "number"])];
  return table(columns, facts, ([name, of]) => [name, ...stats.map(of)]);
}

function trafficTable({ comparison, labels }, scale) {
  const slower = new Set(
    comparison.findings.filter((one) => one.kind === "slower").map((one) => `${one.method} ${one.path}`),
  );
  const isSlower = (route) => slower.has(`${route.method} ${route.path}`);
  const cells = (route) => {
    const both = (of) => route.stats.map((side, at) => h("div", [of(side, at)]));
    const change = slowdown(route);
    return [
      [endpointName(route), isSlower(route) && [" ", badge("slower in a test", "warn")]],
      both((_, side) => sideKey(labels[side], side)),
      scale && routePlot(route.stats, scale),
      ...[0, 1, 2].map((at) => both((side) => milliseconds(side.percentiles[at]))),
      both((side) => number(side.samples)),
      both((side) => h(side.errors ? "span.aspect.bad" : "span.faint", side.errors ? errorRate(side) : "0")),
      change === null ? "–" : `${change < 0 ? "−" : "+"}${milliseconds(Number(Math.abs(change).toPrecision(3)))}`,
    ];
  };
  const range = scale ? `${tickLabel(scale.ticks[0])} to ${tickLabel(scale.ticks.at(-1))}` : "";
  const figures = ["p50", "p95", "p99", "Samples", "5xx or failed", "p50 change"].map((title) => [title, "number"]);
  const columns = [["Route", "wide"], ["Run", "tight"], [range, "tight"], ...figures];
  const rows = h("div.routes");
  const draw = () => {
    const [order, matches] = [filters.chosen("order", Object.keys(ROUTE_ORDERS)), filters.matcher()];
    const chosen = comparison.routes.filter((route) => matches(route.method, route.path));
    chosen.sort((a, b) => ROUTE_ORDERS[order](b) - ROUTE_ORDERS[order](a));
    if (order === "Most slowed") chosen.sort((a, b) => isSlower(b) - isSlower(a));
    fill(rows, table(columns, chosen, cells, "No route matches."));
  };
  draw();
  const orders = Object.keys(ROUTE_ORDERS).map((value) => ({ value, label: value }));
  return [h("div.toolbar", searchBox("Search routes", draw), filterChoice("order", "Order", orders, draw)), rows];
}
