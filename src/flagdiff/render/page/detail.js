// The pane that shows one cause, and one of its findings in full.

const MOST_SUBJECTS = 3;

function causeTitle({ subjects, cause }) {
  const more = subjects.length - MOST_SUBJECTS;
  return [
    subjects.slice(0, MOST_SUBJECTS).map((subject, at) => [at > 0 && ", ", h("code.subject", subject)]),
    more > 0 && ` and ${number(more)} more`,
    " ",
    h("span.cause", cause),
  ];
}

/** `entry` is a row of the list of causes. */
function causeDetail(view, entry) {
  const { findings } = entry;
  const start = Math.max(
    findings.findIndex((finding) => finding.id === view.finding),
    0,
  );
  const [body, ident] = [h("div.finding"), h("code.faint")];
  const show = (finding) => {
    fill(ident, finding.id);
    fill(body, entry.group === "fixed" ? fixedDetail(view, finding) : findingDetail(view, finding, findings));
  };
  const onselect = (finding) => {
    view.remember(finding.id);
    show(finding);
  };
  const several = new Set(findings.map((finding) => finding.field)).size > 1;
  const draw = (one) => [endpointName(one), several && h("code.field", one.field), h("span.test", one.test)];
  const list =
    findings.length > 1 && picker({ label: "Findings of this cause", items: findings, start, draw, onselect });
  const onshortcut = (event) => list.move(event.detail === "n" ? 1 : -1);
  show(findings[start]);
  return [
    h("div.heading", h("h2", causeTitle(entry)), h("div.tags", ident, badge(...GROUPS[entry.group]))),
    list
      ? h("div.places", { "data-keys": "n p", onshortcut }, list.element)
      : h("p.only-place", endpointName(findings[0]), h("span.test", findings[0].test)),
    body,
  ];
}

function findingDetail(view, finding, siblings) {
  const { examples } = finding;
  const shown = finding.kind !== "slower" && finding.count > examples.length && examples.length > 0;
  return [
    acceptanceNote(finding.accepted),
    finding.score !== undefined && h("p.callout.info", `Similarity of meaning: ${finding.score}`),
    examples.length > 0 && h("div.examples", examplesTable(examples, view.labels)),
    shown && h("p.note", `${number(examples.length)} of ${count(finding.count, "occurrence")}.`),
    nextSteps(view, finding, siblings),
    responses(view, finding),
    h("h3", "The calls"),
    callsTable(view, finding),
    commandTexts(view, finding),
  ];
}

function acceptanceNote(accepted) {
  if (!accepted) return null;
  const until = accepted.until ? ` until ${accepted.until}` : "";
  const lead = accepted.expired ? `Was accepted${until}, so it is new again:` : `Accepted${until}:`;
  return h("p.callout.warn", h("b", lead), " ", accepted.reason);
}

function responses({ report, comparison, labels }, finding) {
  if (finding.view === undefined) return null;
  const rows = comparison.views[finding.view];
  if (!rows) return h("p.note", "The report keeps whole responses only for the first few findings of each kind.");
  const unlike = rows.slice(3).some(([before, after, mark]) => mark === "same" && before !== after);
  return [
    sideBySide(rows, labels, report.reasons),
    unlike && rows[0][2] === "changed" && h("p.note", "The statuses differ, so the bodies are not compared."),
    unlike &&
      finding.field === ":body" &&
      finding.kind === "type_change" &&
      h("p.note", "The bodies are of different sorts, so they are not compared line by line."),
    finding.kind === "order_changed" && h("p.note", "Each item stands beside its partner, in the earlier order."),
    noiseLegend(rows, report.reasons),
  ];
}

function callsTable({ comparison, labels }, finding) {
  const calls = finding.calls.map((index) => comparison.calls[index]);
  const facts = [
    ["URL", (call) => h("code", call.url)],
    ["Status", (call) => statusName(call.status)],
    ["Duration", (call) => milliseconds(call.duration_ms)],
    ["Request id", (call) => (call.request_id ? h("code", call.request_id) : h("span.absent", "none recorded"))],
    ["Source", (call) => h("code", call.source)],
    ["cURL", (call, side) => copyButton("Copy", `the cURL of ${quoted(labels[side])}`, call.curl)],
  ];
  const cells = ([name, of]) => [
    h("span.faint", name),
    ...calls.map((call, side) => (call ? of(call, side) : name === "URL" && h("span.absent", "no such call"))),
  ];
  return h("div.calls", table([h("span.unseen", "Fact"), [labels[0], "side"], [labels[1], "side"]], facts, cells));
}

function fixedDetail({ report }, entry) {
  return [
    h("p.callout.good", h("b", "No longer occurs."), " It was accepted because: ", entry.reason),
    h(
      "div.steps",
      h(
        "div.step",
        h("span.question", "Drop every fixed entry from the baseline, so that a relapse fails the gate."),
        h("div.buttons", copyButton("Copy prune command", "the command that prunes the baseline", report.prune)),
      ),
    ),
  ];
}
