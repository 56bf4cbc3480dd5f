// One project: its runs to pick from, and its past comparisons.

const ROLES = { before: "Before", after: "After", control: "Control", unused: "Not used" };

async function projectPage(project) {
  const { runs, problems, history } = await ask(pathOf(project));
  const errors = h("div.errors");
  const save = async () => {
    const url = URL.createObjectURL(await (await send(pathOf(project, "export"))).blob());
    h("a", { href: url, download: `${project}.zip` }).click();
    setTimeout(() => URL.revokeObjectURL(url), 60_000);
  };
  const download = h("button.button", { type: "button", onclick: () => waiting(download, errors, save) }, "Download");
  const cells = (entry) => [
    h("a.link", { href: linkTo({ project, comparison: entry.number }) }, `Comparison ${entry.number}`),
    [entry.runs.join(" → "), entry.controls.length > 0 && h("span.faint", `, control ${entry.controls.join(", ")}`)],
    outcome(entry),
    when(entry.compared),
  ];
  return [
    pageHead(project, `${count(runs.length, "run")}, ${count(history.length, "comparison")}`, download),
    errors,
    messages(problems, "bad", "error"),
    section(
      "Runs",
      "A control is a second recording of the earlier side, and shows what moves by itself. " +
        "With three or more runs, every pair is compared.",
      runPicker(project, runs, history[0]),
    ),
    section(
      "History",
      null,
      table([["Report", "wide"], "Runs", "Verdict", "When"], history, cells, "Nothing is compared yet."),
    ),
  ];
}

/** Starts on the runs of the last comparison, or on the first two. */
function runPicker(project, runs, last) {
  const labels = runs.map((run) => run.label);
  const again = last?.runs.every((label) => labels.includes(label)) ? last : { runs: labels.slice(0, 2), controls: [] };
  const roles = new Map(labels.map((label) => [label, again.controls.includes(label) ? "control" : "unused"]));
  again.runs.forEach((label, at) => roles.set(label, at ? "after" : "before"));
  const having = (...some) => some.flatMap((role) => labels.filter((label) => roles.get(label) === role));

  const [errors, summary] = [h("div.errors"), h("span.faint")];
  const compareRuns = async () => {
    const from = location.hash;
    const made = await ask(pathOf(project, "comparisons"), {
      runs: having("before", "after"),
      control: having("control"),
    });
    if (location.hash === from) location.assign(linkTo({ project, comparison: made.number }));
    else toast(`Comparison ${made.number} of ${project} is ready`);
  };
  const showDrift = () => location.assign(linkTo({ project, drift: having("before", "after").join(",") }));
  const compare = h(
    "button.button.primary",
    { type: "button", onclick: () => waiting(compare, errors, compareRuns) },
    "Compare",
  );
  const drift = h("button.button", { type: "button", onclick: showDrift }, "Show drift");
  const update = () => {
    const chosen = having("before", "after");
    compare.disabled = drift.disabled = chosen.length < 2;
    if (labels.length < 2) fill(summary, "Add runs with ", h("code", `flagdiff project capture ${project} LABEL=PATH`));
    else fill(summary, chosen.length < 2 ? "Pick two or more runs." : chosen.join(" → "));
  };
  update();

  const options = Object.entries(ROLES).map(([value, label]) => ({ value, label }));
  const cells = (run) => [
    h("b", run.label),
    number(run.tests),
    number(run.calls),
    when(run.captured),
    choice(`Use of ${run.label}`, options, roles.get(run.label), (role) => {
      roles.set(run.label, role);
      update();
    }),
  ];
  const columns = [["Run", "wide"], ["Tests", "number"], ["Calls", "number"], "Captured", ["Use as", "tight"]];
  return [
    table(columns, runs, cells, "Nothing is captured yet."),
    h("div.run-actions", summary, drift, compare),
    errors,
  ];
}
