// The pane that shows one change, and one of its findings in full.

const MOST_SUBJECTS = 3;

function causeTitle({ subjects, cause }) {
  const more = subjects.length - MOST_SUBJECTS;
  return [
    subjects.slice(0, MOST_SUBJECTS).map((subject, at) => [at > 0 && ", ", h("code.subject", subject)]),
    more > 0 && ` and ${number(more)} more:`,
    " ",
    h("span.cause", cause),
  ];
}

/** `entry` is a row of the list of changes. */
function changeDetail(view, entry) {
  const tags = h(
    "div.tags",
    h("code.faint", entry.id),
    entry.isUnsure && badge("Unsure", "warn"),
    badge(...GROUPS[entry.group]),
  );
  const heading = h("div.heading", h("h2", causeTitle(entry)), tags);
  if (!entry.whole) return [heading, absentDetail(view, entry)];
  const { findings } = entry;
  const start = Math.max(
    findings.findIndex((finding) => finding.id === place.get("finding")),
    0,
  );
  const body = h(`div.finding.${entry.group === "intended" ? "settled" : ""}`);
  const show = (finding) => fill(body, findingDetail(view, entry, finding));
  const onselect = (finding) => {
    view.remember(finding.id);
    show(finding);
  };
  const several = new Set(findings.map((finding) => finding.field)).size > 1;
  const draw = (one) => [endpointName(one), several && h("code.field", one.field), h("span.test", one.test)];
  const list =
    findings.length > 1 && picker({ label: "Findings of this change", items: findings, start, draw, onselect });
  const onshortcut = (event) => list.move(event.detail === "n" ? 1 : -1);
  show(findings[start]);
  return [
    heading,
    list
      ? h("div.places", { "data-keys": "n p", onshortcut }, list.element)
      : h("p.only-place", endpointName(findings[0]), h("span.test", findings[0].test)),
    body,
  ];
}

function findingDetail(view, entry, finding) {
  const { examples } = finding;
  const notes = [
    finding.kind !== "slower" &&
      finding.count > examples.length &&
      examples.length > 0 &&
      `It occurs ${count(finding.count, "time")} in this test. `,
    finding.in_token && "The field is inside a JWT. ",
    entry.asked && finding.asked && ["The request asked ", h("code", finding.asked), "."],
  ].filter(Boolean);
  return [
    acceptanceNote(finding.accepted),
    finding.unsure &&
      finding.state === "new" &&
      h("p.callout.warn", h("b", "This may be chance."), ` To settle it, ${finding.unsure}.`),
    finding.score !== undefined && h("p.callout.info", `Similarity of meaning: ${finding.score}`),
    examples.length > 0 && h("div.examples", examplesTable(examples, view.labels)),
    notes.length > 0 && h("p.note", notes),
    nextSteps(view, entry, finding),
    responses(view, finding),
    h("h3", "The calls"),
    callsTable(view, finding),
    commandTexts(view, entry, finding),
    h("p.faint", "Finding ", h("code", finding.id)),
  ];
}

const openSince = (accepted) => `Open since ${accepted.since ?? "it was accepted"}`;

function acceptanceNote(accepted) {
  if (!accepted) return null;
  const until = accepted.until ? ` until ${accepted.until}` : "";
  const note = (tone, lead) => h(`p.callout.${tone}`, h("b", lead), " ", accepted.reason);
  if (accepted.expired) return note("warn", `Was accepted${until}, so it is new again:`);
  if (accepted.as === "bug") return note("warn", `${openSince(accepted)}${until && `, and accepted${until}`}:`);
  return note("info", `Accepted${accepted.since ? ` on ${accepted.since}` : ""}${until && `,${until}`}:`);
}

function responses({ report, comparison, labels }, finding) {
  if (finding.view === undefined) return null;
  const rows = comparison.views[finding.view];
  if (!rows) return h("p.note", "The report keeps whole responses only for the first few findings of each kind.");
  const lines = outline(rows, finding);
  const unlike = lines.some(({ path, sides, mark }) => path && mark === "same" && sides[0] !== sides[1]);
  const isCut = lines.some((line) => line.mark === "fold") && !lines.some((line) => line.own);
  const shown = h("div.responses");
  const show = (form) => fill(shown, (form === "text" ? documentView : sideBySide)(lines, labels, report.reasons));
  const forms = [
    { value: "text", label: "As a reader sees it" },
    { value: "data", label: "As it was compared" },
  ];
  const isReadable = isDocument(lines);
  show(isReadable ? "text" : "data");
  return [
    isCut && h("p.callout.quiet", "This finding's own line is not among those that the report keeps."),
    isReadable && h("div", choice("Form", forms, "text", show)),
    shown,
    unlike && lines[0].mark === "changed" && h("p.note", "The statuses differ, so the bodies are not compared."),
    unlike &&
      finding.field === ":body" &&
      finding.kind === "type_change" &&
      h("p.note", "The bodies are of different sorts, so they are not compared line by line."),
    finding.kind === "order_changed" && h("p.note", "Each item stands beside its partner, in the earlier order."),
    noiseLegend(lines, report.reasons),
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
    ["cURL", (call, side) => curlButton("Copy", call, labels[side])],
  ];
  const cells = ([name, of]) => [
    h("span.faint", name),
    ...calls.map((call, side) => (call ? of(call, side) : name === "URL" && h("span.absent", "no such call"))),
  ];
  return h("div.calls", table([h("span.unseen", "Fact"), [labels[0], "side"], [labels[1], "side"]], facts, cells));
}

/** An entry of the baseline that is fixed, or was not seen. */
function absentDetail({ report }, { id, group, findings }) {
  const isFixed = group === "fixed";
  const lead = isFixed ? "The old answer is back." : "In the baseline, and not seen. That proves no fix.";
  const cells = (one) => [endpointCell(one), one.field && h("code", one.field), one.why || "fixed"];
  const question = isFixed
    ? "Drop it from the baseline, so that a relapse fails the gate."
    : "Gone for good? Drop it from the baseline.";
  return [
    h(`p.callout.${GROUPS[group][1]}`, h("b", lead), " It was accepted because: ", findings[0].reason),
    table(["Route", "Field", "Why"], findings, cells),
    report.commands.prune
      ? step(
          question,
          copyButton("Copy prune command", "the command that drops this entry", command(report, "prune", [id])),
        )
      : h("p.note", "There are later comparisons. Go by the last one to drop an entry from the baseline."),
  ];
}
