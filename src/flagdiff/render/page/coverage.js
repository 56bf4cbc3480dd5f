// What the verdict rests on, and what it does not: bodies that were not compared, and calls that were left out.

const uncomparedOf = (comparison) => comparison.endpoints.filter((endpoint) => endpoint.verdict === "UNCOMPARED");

function coverageTab({ report, comparison, labels }) {
  const { gate } = report;
  const runs = [
    ...report.runs.filter((run) => labels.includes(run.label)),
    ...report.controls.map((run) => ({ ...run, control: true })),
  ];
  const leftOut = [
    ...comparison.left_out.map(([why, calls]) => [why, "both runs", count(calls, "call")]),
    ...runs.flatMap((run) => Object.entries(run.skipped).map(([why, files]) => [why, run.label, count(files, "file")])),
  ];
  const card = (figure, what, note) => h("div.card", h("b", figure), ` ${what}`, h("p.note", note));
  const failsOn = {
    new: "a blocking change that the baseline lacks",
    bugs: "a blocking change that the baseline lacks, and on every open bug",
    any: "every blocking change",
    never: "nothing",
  };
  const runCells = (run) => [
    [run.label, run.control && [" ", badge("control", "quiet")]],
    ...[run.tests, run.exchanges, run.responses].map(number),
  ];
  return [
    h(
      "div.cards",
      card(
        `${number(comparison.compared)} of ${number(comparison.paired)}`,
        "bodies compared",
        `A pass needs ${percent(gate.min_compared, 1)}.`,
      ),
      card(gate.fail_on, "is the fail-on setting", `The gate fails on ${failsOn[gate.fail_on]}.`),
      gate.flag && card(number(comparison.flag_differs), "responses show the flag", `${gate.flag} differs in them.`),
    ),
    section(
      "Not compared",
      `${comparison.coverage}. None of that counts as a match.`,
      table(
        ["Endpoint", "Why"],
        uncomparedOf(comparison),
        (one) => [endpointCell(one), one.note],
        "No endpoint is without a verdict.",
      ),
    ),
    section(
      "Left out",
      null,
      table(["What", "Of", ["How many", "number"]], leftOut, (row) => row, "Nothing."),
    ),
    section(
      "Runs",
      null,
      table(["Run", ["Tests", "number"], ["Calls", "number"], ["Responses", "number"]], runs, runCells),
    ),
  ];
}
