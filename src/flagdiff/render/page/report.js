// A whole report: the verdict, the pair of runs, and the tabs.

const VERDICTS = { fail: ["Failed", "bad"], pass: ["Passed", "good"], error: ["No verdict", "warn"] };
const MOST_MESSAGES = 3;

function tabsOf(comparison) {
  const { summary, routes, noise } = comparison;
  const newErrors = routes.filter((route) => route.new_errors.length).length;
  return [
    {
      name: "findings",
      label: "Findings",
      draw: findingsTab,
      count: comparison.findings.length,
      tone: summary.new ? "bad" : "",
    },
    { name: "endpoints", label: "Endpoints", draw: endpointsTab, count: summary.endpoints },
    { name: "latency", label: "Latency and errors", draw: trafficTab, count: newErrors, tone: "bad" },
    {
      name: "security",
      label: "Security",
      draw: securityTab,
      count: securityFindings(comparison).length,
      tone: "warn",
    },
    { name: "noise", label: "Noise", draw: noiseTab, count: sum(noise.map((one) => one.count)) },
    { name: "coverage", label: "Coverage", draw: coverageTab, count: summary.uncompared, tone: "warn" },
  ];
}

/** The report at the place that the address names. `accept(findings)` is given where a server can write the baseline. */
function reportPage(report, { accept = null } = {}) {
  const root = h("div.report");
  const state = { pair: place.get("pair"), tab: place.get("tab"), finding: place.get("finding") };
  const linked = report.comparisons.findIndex((one) => one.findings.some(({ id }) => id === state.finding));
  const firstFailing = Math.max(
    report.comparisons.findIndex((one) => one.summary.new),
    0,
  );
  const go = (changes, focus = '[role="tab"][aria-selected="true"]') => {
    const moved = { finding: null, ...changes };
    Object.assign(state, moved);
    place.set(moved, { step: true });
    draw();
    root.querySelector(focus).focus();
  };
  const draw = () => {
    const comparison =
      report.comparisons[Number(state.pair) - 1] ?? report.comparisons[linked < 0 ? firstFailing : linked];
    const labels = [comparison.before, comparison.after];
    const tabs = tabsOf(comparison);
    const tab = tabs.find((one) => one.name === state.tab) ?? tabs[0];
    const remember = (finding) => {
      view.finding = finding;
      place.set({ finding });
    };
    const view = { report, comparison, labels, finding: state.finding, go, remember, accept };
    fill(
      root,
      verdictBanner(report, comparison),
      messages(report.errors, "bad", "error"),
      messages(report.warnings, "warn", "warning"),
      report.comparisons.length > 1 &&
        pairChoice(report, comparison, (pair) => go({ pair }, '.pairs [aria-pressed="true"]')),
      tabBar(tabs, tab.name, (name) => go({ tab: name })),
      h("div.panel", { role: "tabpanel", "aria-label": tab.label }, [tab.draw(view)]),
    );
  };
  draw();
  return root;
}

function verdictBanner(report, comparison) {
  const [word, tone] = VERDICTS[report.verdict];
  const runs = (some) =>
    some.map((run, at) => [at > 0 && ", ", h("b", run.label), ` (${count(run.exchanges, "call")})`]);
  const [first, ...others] = report.runs;
  return h(
    `section.verdict.${tone}`,
    h("span.seal", icon(report.verdict)),
    h(
      "div.words",
      h("h1", h("span.word", `${word}:`), " ", report.headline),
      h(
        "p",
        others.length > 1 ? ["Every pair of ", runs(report.runs)] : [runs([first]), " → ", runs(others)],
        report.controls.length > 0 && [", with the control ", runs(report.controls)],
      ),
    ),
    endpointMeter(comparison, report.comparisons.length > 1),
  );
}

function endpointMeter({ summary, before, after }, named) {
  const parts = ["MATCH", "MISMATCH", "MISSING", "UNCOMPARED"]
    .map((status) => [summary[status.toLowerCase()], ...STATUSES[status]])
    .filter(([endpoints]) => endpoints);
  return h(
    "div.meter",
    h(
      "p",
      named && `${before} → ${after}: `,
      h("b", number(summary.match)),
      ` of ${count(summary.endpoints, "endpoint")} match`,
    ),
    h(
      "div.bar",
      { "aria-hidden": "true" },
      parts.map(([flexGrow, , tone]) => h(`span.${tone}`, { style: { flexGrow } })),
    ),
    h(
      "p.parts",
      parts.map(([endpoints, label, tone]) => h(`span.${tone}`, `${number(endpoints)} ${label.toLowerCase()}`)),
    ),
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
    count: one.summary.new,
    tone: "bad",
  }));
  return h("div.pairs", choice("Pair of runs", options, comparisons.indexOf(chosen) + 1, onchoose));
}
