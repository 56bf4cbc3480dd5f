// A whole report: the verdict, the pair of runs, and the tabs.

const VERDICTS = { fail: ["Failed", "bad"], pass: ["Passed", "good"], error: ["No verdict", "warn"] };
const MOST_MESSAGES = 3;

function tabsOf(comparison) {
  const { summary, routes, noise } = comparison;
  const fresh = newChanges(comparison).length;
  const security = securityFindings(comparison);
  const isOpen = (finding) => finding.state === "new";
  const unsettled = new Set(comparison.findings.filter(isOpen).map((one) => `${one.method} ${one.path}`));
  const failing = routes.filter((route) => route.new_errors.length);
  return [
    { name: "findings", label: "Changes", draw: changesTab, count: fresh, tone: "bad" },
    { name: "routes", label: "Routes", draw: routesTab, count: comparison.progress.length },
    { name: "endpoints", label: "Endpoints", draw: endpointsTab, count: summary.endpoints },
    {
      name: "latency",
      label: "Latency and errors",
      draw: trafficTab,
      count: failing.length,
      tone: failing.some((route) => unsettled.has(`${route.method} ${route.path}`)) ? "bad" : "",
    },
    {
      name: "security",
      label: "Security",
      draw: securityTab,
      count: new Set(security.map((finding) => finding.cause)).size, // changes, as in the comment
      tone: security.some(isOpen) ? "warn" : "",
    },
    { name: "noise", label: "Noise", draw: noiseTab, count: sum(noise.map((one) => one.count)) },
    { name: "coverage", label: "Coverage", draw: coverageTab, count: summary.uncompared, tone: "warn" },
  ];
}

/** The pair of runs that the address names, and the findings that its link may mean there. */
function located(report) {
  const { comparisons } = report;
  const named = comparisons[Number(place.get("pair")) - 1];
  const candidates = named ? [named] : [...comparisons.filter((one) => newChanges(one).length), ...comparisons];
  const given = place.get("finding");
  const found = candidates.map((comparison) => ({
    comparison,
    ids: given === null ? [] : findingsNamed(report, comparison, given),
  }));
  return found.find(({ ids }) => ids.length) ?? found[0];
}

/** The report at the place that the address names. `accept` is given where a server can write the baseline. */
function reportPage(report, { accept = null } = {}) {
  const root = h("div.report");
  const go = (changes, focus = '[role="tab"][aria-selected="true"]') => {
    place.set({ ...UNFILTERED, finding: null, list: null, ...changes }, { step: true });
    draw();
    root.querySelector(focus).focus();
  };
  const draw = () => {
    const { comparison, ids } = located(report);
    const pair = report.comparisons.length > 1 ? report.comparisons.indexOf(comparison) + 1 : null;
    const remember = (finding) => place.set({ pair, finding });
    if (new Set(ids).size === 1) remember(ids[0]);
    const isLost = place.get("finding") !== null && new Set(ids).size !== 1;
    const tabs = tabsOf(comparison);
    const tab = tabs.find((one) => one.name === place.get("tab")) ?? tabs[0];
    const view = { report, comparison, labels: [comparison.before, comparison.after], go, remember, accept };
    fill(
      root,
      verdictBanner(report, comparison),
      messages(report.errors, "bad", "error"),
      messages(report.warnings, "warn", "warning"),
      pair && pairChoice(report, comparison, (chosen) => go({ pair: chosen }, '.pairs [aria-pressed="true"]')),
      tabBar(tabs, tab.name, (name) => go({ tab: name })),
      h("div.panel", { role: "tabpanel", "aria-label": tab.label }, [isLost ? lostLink(ids, go) : tab.draw(view)]),
    );
  };
  draw();
  return root;
}

function lostLink(ids, go) {
  return h(
    "div.empty.large",
    { role: "alert" },
    h("h2", ids.length ? "More than one id starts with " : "Nothing here has the id ", h("code", place.get("finding"))),
    h(
      "p",
      ids.length ? "The link needs more of the id." : "The link may be to another report, or to a change that is gone.",
    ),
    h("p", h("button.button", { type: "button", onclick: () => go({ tab: null }) }, "Show the changes")),
  );
}

function verdictBanner(report, comparison) {
  const runs = (some) =>
    some.map((run, at) => [at > 0 && ", ", h("b", run.label), ` (${count(run.exchanges, "call")})`]);
  const [first, ...others] = report.runs;
  const [, word, counts, routes] = /^(passed|failed|has no verdict|)([^;]*;? ?)(.*)$/s.exec(report.headline);
  return h(
    `section.verdict.${VERDICTS[report.verdict][1]}`,
    h("span.seal", icon(report.verdict)),
    h(
      "div.words",
      h(
        "h1",
        h("span.word", report.verdict === "error" ? "No verdict" : capitalised(word)),
        counts,
        h("span.done", routes),
      ),
      report.readiness && h("p.readiness", report.readiness),
      h(
        "p",
        others.length > 1 ? ["Every pair of ", runs(report.runs)] : [runs([first]), " → ", runs(others)],
        report.controls.length > 0 && [", with the control ", runs(report.controls)],
        others.length > 1 && ". A change counts once, however many pairs have it.",
      ),
    ),
    routeMeter(comparison, report.comparisons.length > 1),
  );
}

function routeMeter({ progress, before, after }, named) {
  const byStanding = grouped(progress, (one) => one.standing);
  const order = Object.keys(STANDINGS);
  const parts = order
    .filter((one) => byStanding.has(one))
    .map((one) => [byStanding.get(one).length, ...STANDINGS[one]]);
  const moves = progress.filter((one) => one.was).map((one) => order.indexOf(one.was) - order.indexOf(one.standing));
  const moved = (sign) => number(moves.filter((by) => Math.sign(by) === sign).length);
  return h(
    "div.meter",
    h("p", named && `${before} → ${after}: `, h("b", count(progress.length, "route"))),
    h(
      "div.bar",
      { "aria-hidden": "true" },
      parts.map(([flexGrow, , tone]) => h(`span.${tone}`, { style: { flexGrow } })),
    ),
    h(
      "p.parts",
      parts.map(([routes, label, tone]) => {
        const hasChanges = tone === "bad" || tone === "warn";
        return h(`span.${tone}`, `${number(routes)} ${hasChanges ? "with " : ""}${label.toLowerCase()}`);
      }),
    ),
    moves.length > 0 && h("p.note", `Since the earlier report, ${moved(1)} got better and ${moved(-1)} worse.`),
  );
}

function messages(texts, tone, noun) {
  if (!texts.length) return null;
  const line = (text) => h("p", icon("warning"), h("span", h("span.unseen", `${noun}: `), text));
  const rest = texts.slice(MOST_MESSAGES);
  const folded = h("div");
  return h(
    `div.callout.messages.${tone}`,
    texts.slice(0, MOST_MESSAGES).map(line),
    rest.length > 0 &&
      h("details", h("summary", count(rest.length, `more ${noun}`)), folded, lazily(folded, rest, line).more),
  );
}

function pairChoice({ comparisons }, chosen, onchoose) {
  const options = comparisons.map((one, at) => ({
    value: at + 1,
    label: `${one.before} → ${one.after}`,
    count: newChanges(one).length,
    tone: "bad",
  }));
  return h("div.pairs", choice("Pair of runs", options, comparisons.indexOf(chosen) + 1, onchoose));
}
