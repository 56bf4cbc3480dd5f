// Which runs to compare. The browser keeps the picks of each project.

const ROLES = { before: "Before", after: "After", control: "Control", unused: "Not used" };

/** By label: as they were left; else those of the last comparison, or the first two runs. */
function startingRoles(project, labels, last) {
  const again = last?.runs.every((label) => labels.includes(label)) ? last : { runs: labels.slice(0, 2), controls: [] };
  const roles = new Map(labels.map((label) => [label, again.controls.includes(label) ? "control" : "unused"]));
  again.runs.forEach((label, at) => roles.set(label, at ? "after" : "before"));
  const left = new URLSearchParams(kept.get(`picks.${project}`) ?? "");
  const isWhole = left.size > 0 && [...left].every(([label, role]) => roles.has(label) && role in ROLES);
  return isWhole ? new Map(labels.map((label) => [label, left.get(label) ?? "unused"])) : roles;
}

function runPicker(project, runs, last, option) {
  const labels = runs.map((run) => run.label);
  const roles = startingRoles(project, labels, last);
  const having = (...some) => some.flatMap((role) => labels.filter((label) => roles.get(label) === role));

  const [errors, summary] = [h("div.errors"), h("span.faint")];
  const compareRuns = async () => {
    const from = location.hash;
    const asked = { runs: having("before", "after"), control: having("control") };
    const made = await ask(pathOf(project, "comparisons"), asked);
    if (location.hash === from) location.assign(linkTo({ project, comparison: made.number }));
    else toast(`Comparison ${made.number} of ${project} is ready`);
  };
  const showDrift = () => {
    const control = having("control").join(",");
    location.assign(linkTo({ project, drift: having("before", "after").join(","), ...(control && { control }) }));
  };
  const compare = h(
    "button.button.primary",
    { type: "button", onclick: () => waiting(compare, errors, compareRuns) },
    "Compare",
  );
  const drift = h("button.button", { type: "button", onclick: showDrift }, "Show drift");
  const update = () => {
    const [before, after, control] = ["before", "after", "control"].map((role) => having(role));
    compare.disabled = !before.length || !after.length;
    drift.disabled = !before.length || !(after.length || control.length);
    if (labels.length < 2)
      fill(summary, "Add runs with ", h("code", `flagdiff project capture ${project} LABEL=PATH ${option}`));
    else if (compare.disabled) fill(summary, "Pick one run as Before, and one or more as After.");
    else fill(summary, [...before, ...after].join(" → "), control.length > 0 && `, control ${control.join(", ")}`);
  };
  update();

  const options = Object.entries(ROLES).map(([value, label]) => ({ value, label }));
  const choices = new Map();
  const pick = (label, role) => {
    const earlier = role === "before" && having("before").find((other) => other !== label);
    if (earlier) choices.get(earlier)?.lastChild.click(); // there is one Before, so that one is now not used
    roles.set(label, role);
    kept.set(`picks.${project}`, new URLSearchParams([...roles]));
    update();
  };
  const cells = ({ label, tests, calls, captured }) => {
    choices.set(
      label,
      choice(`Use of ${label}`, options, roles.get(label), (role) => pick(label, role)),
    );
    return [h("b", label), number(tests), number(calls), when(captured), choices.get(label)];
  };
  const columns = [["Run", "wide"], ["Tests", "number"], ["Calls", "number"], "Captured", ["Use as", "tight"]];
  return [
    table(columns, runs, cells, "Nothing is captured yet."),
    h("div.run-actions", summary, drift, compare),
    errors,
  ];
}
