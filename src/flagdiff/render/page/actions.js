// What a reviewer can do about a change: make the call again, accept it, or silence it.

const shellWord = (word) => (/^\w[\w.-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** `name` is intended, bug or prune. */
const command = (report, name, ids) => report.commands[name].join(ids.map(shellWord).join(" "));

const step = (question, ...content) => h("div.step", h("span.question", question), h("div.buttons", content));

function curlButton(label, call, run) {
  const lack = call.lacks ? `, without the request's body: ${call.lacks}` : "";
  return copyButton(call.lacks ? `${label}, without its body` : label, `the cURL of ${quoted(run)}${lack}`, call.curl);
}

/** With `view.accept`, a server writes the baseline. A change is accepted whole, whatever the search shows of it. */
function nextSteps(view, entry, finding) {
  const { report, comparison } = view;
  const side = finding.calls[1] === null ? 0 : 1;
  const call = comparison.calls[finding.calls[side]];
  const accept = (labels, what, asked) =>
    view.accept
      ? h("button.button", { type: "button", onclick: () => view.accept({ entry, ...asked }) }, icon("pass"), labels[0])
      : copyButton(labels[1], `the command that accepts ${what}`, command(report, asked.as, asked.ids));
  const whole = { ids: entry.ids, findings: entry.whole };
  const isNew = finding.state === "new";
  const size = entry.whole.length > 1 ? ` (${count(entry.whole.length, "finding")})` : "";
  const opensBodies =
    finding.kind === "status_changed" && new Set(finding.examples[0]?.slice(1).map((one) => one?.[0])).size > 1;
  return h(
    "div.steps",
    (call || isNew) &&
      step(
        isNew ? "A bug? Try it, or keep it open." : "Make the call again.",
        call && curlButton("Copy cURL", call, view.labels[side]),
        entry.group === "new" &&
          accept(["Accept as a bug", "Copy as a bug"], "this change as a bug", { ...whole, as: "bug" }),
      ),
    isNew &&
      step(
        `Intended? Accept the change${size}.`,
        accept(["Accept", "Copy accept command"], "this change", { ...whole, as: "intended" }),
        entry.whole.length > 1 &&
          accept(["Only this finding", "Only this finding"], "this finding alone", {
            ids: [finding.id],
            findings: [finding],
            as: "intended",
          }),
      ),
    finding.rule &&
      step(
        opensBodies ? "Noise? A rule may bring more findings." : "Noise? Add a rule.",
        copyButton(
          "Copy rule",
          opensBodies ? "the rule. With it the two bodies are compared, which may bring more findings" : "the rule",
          finding.rule,
        ),
      ),
  );
}

/** What the buttons copy, to read first. */
function commandTexts(view, entry, finding) {
  const calls = finding.calls.map((index) => view.comparison.calls[index]);
  const texts = [
    ...calls.map((call, side) => [`cURL of ${quoted(view.labels[side])}`, call?.curl]),
    ["Accept command", !view.accept && finding.state === "new" && command(view.report, "intended", entry.ids)],
    ["Rule", finding.rule],
  ];
  return h(
    "details.texts",
    h("summary", "The commands and the rule, as text"),
    texts.map(([title, text]) => text && [h("h4", title), block(text)]),
  );
}
