// One project: its runs to pick from, and its past comparisons.

async function projectPage(project) {
  const { runs, problems, history, option } = await ask(pathOf(project));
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
      runPicker(project, runs, history[0], option),
    ),
    section(
      "History",
      null,
      table([["Report", "wide"], "Runs", "Verdict", "When"], history, cells, "Nothing is compared yet."),
    ),
  ];
}
