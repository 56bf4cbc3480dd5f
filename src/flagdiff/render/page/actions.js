// What a reviewer can do about a finding: make the call again, accept it, or silence it.

const shellWord = (word) => (/^\w[\w.-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function acceptCommand(report, findings) {
  return report.accept.join(findings.map((finding) => shellWord(finding.id)).join(" "));
}

/** `siblings` are the listed findings of the same cause. With `view.accept`, a server writes the baseline. */
function nextSteps(view, finding, siblings) {
  const { report, comparison } = view;
  const side = finding.calls[1] === null ? 0 : 1;
  const call = comparison.calls[finding.calls[side]];
  const accept = (label, findings) =>
    view.accept
      ? h("button.button", { type: "button", onclick: () => view.accept(findings) }, icon("pass"), label)
      : copyButton(
          label,
          `the command that accepts ${count(findings.length, "finding")}`,
          acceptCommand(report, findings),
        );
  const step = (question, ...buttons) => h("div.step", h("span.question", question), h("div.buttons", buttons));
  return h(
    "div.steps",
    call &&
      step(
        "A bug? Make the call again.",
        copyButton("Copy cURL", `the cURL of ${quoted(view.labels[side])}`, call.curl),
      ),
    finding.state === "new" &&
      step(
        "Intended? Put it in the baseline.",
        accept(view.accept ? "Accept" : "Copy accept command", [finding]),
        siblings.length > 1 && accept(`All ${number(siblings.length)}`, siblings),
      ),
    finding.rule && step("Noise? Add a rule to the settings.", copyButton("Copy rule", "the rule", finding.rule)),
  );
}

/** What the buttons copy, to read first. */
function commandTexts(view, finding) {
  const calls = finding.calls.map((index) => view.comparison.calls[index]);
  const texts = [
    ...calls.map((call, side) => [`cURL of ${quoted(view.labels[side])}`, call?.curl]),
    ["Accept command", !view.accept && finding.state === "new" && acceptCommand(view.report, [finding])],
    ["Rule", finding.rule],
  ];
  return h(
    "details.texts",
    h("summary", "The commands and the rule, as text"),
    texts.map(([title, text]) => text && [h("h4", title), block(text)]),
  );
}
