// Every field that moves between runs, in a list beside the one that is selected.

const SENSITIVITIES = {
  permissive: "differ in any pair",
  normal: "differ in more than one pair",
  strict: "take three or more values over more than one pair",
};
const PARTS = { response: "Response", request: "Request" };
const MOST_ENDPOINTS = 8;

let lastDrift = {}; // so that Back within the page does not list it again

async function driftPage(project, runs, redraw) {
  const sensitivity = filters.chosen("sensitivity", ["normal", ...Object.keys(SENSITIVITIES)]);
  const asked = { runs: runs.split(","), control: place.get("control")?.split(",") ?? [], sensitivity };
  const key = JSON.stringify([project, asked]);
  if (lastDrift.key !== key) lastDrift = { key, drift: await ask(pathOf(project, "drift"), asked) };
  const { drift } = lastDrift;
  const byPart = grouped(drift.fields, (field) => field.part);
  const fields = Object.keys(PARTS).flatMap((part) =>
    (byPart.get(part) ?? []).toSorted((a, b) => !a.suggestion - !b.suggestion),
  );
  const nameOf = (field) => `${field.direction} ${field.location}`;
  const split = h("div.split");
  const show = () => {
    const [part, matches] = [filters.chosen("show", ["all", ...Object.keys(PARTS)]), filters.matcher()];
    const items = fields.filter(
      (one) => ["all", one.part].includes(part) && matches(one.location, one.field, one.endpoints, one.samples),
    );
    const start = items.findIndex((one) => nameOf(one) === place.get("field"));
    if (start < 0) place.set({ field: null });
    if (!items.length) return fill(split, h("p.empty", fields.length ? "No field matches." : "No field drifts."));
    const accept = (field) => driftDialog(project, drift, field, () => show().focus());
    return listAndDetail(split, {
      noun: "field",
      items,
      start: Math.max(start, 0),
      isNamed: start >= 0,
      listedUnder: (field) => [PARTS[field.part], "quiet"],
      row: driftRow,
      detail: (field) => driftDetail(field, accept),
      onselect: (field) => place.set({ field: nameOf(field) }),
    });
  };
  show();
  const parts = Object.entries(PARTS).map(([value, label]) => ({
    value,
    label,
    count: byPart.get(value)?.length ?? 0,
  }));
  const levels = Object.keys(SENSITIVITIES).map((value) => ({ value, label: value }));
  const choose = (value) => {
    place.set({ sensitivity: value });
    redraw();
  };
  const unpaired = drift.unpaired ? ` ${count(drift.unpaired, "call")} had no partner.` : "";
  const [first, ...others] = drift.runs;
  return [
    pageHead(
      drift.controlled
        ? `Drift: ${first} against its control ${others.join(", ")}`
        : `Drift: ${drift.runs.join(" → ")}`,
      `Fields that ${SENSITIVITIES[sensitivity]}, of ${count(drift.pairs, "pair")} of calls. Nothing here is judged.${unpaired}`,
      choice("Sensitivity", levels, sensitivity, choose),
    ),
    messages(drift.warnings, "warn", "warning"),
    h(
      "div.toolbar",
      searchBox("Search fields, paths, values", show),
      filterChoice("show", "Part", [ALL, ...parts], show),
    ),
    split,
  ];
}

const driftTitle = (field) => [field.within && `${field.within} `, h("code.subject", field.field)];

function driftRow(field) {
  return [
    h("div.title", driftTitle(field), field.accepted && [" ", badge("accepted", "good")]),
    h(
      "div.where",
      `${count(field.pairs, "pair")}, ${count(field.distinct, "value")}`,
      h("span.others", count(field.endpoints.length, "endpoint")),
    ),
  ];
}

function driftDetail(field, accept) {
  const endpoint = (name) => h("div", h("code", name));
  const [some, rest] = [field.endpoints.slice(0, MOST_ENDPOINTS), field.endpoints.slice(MOST_ENDPOINTS)];
  const example = (pair) => [
    [h("code", pair.endpoint), h("div.test", pair.test)],
    ...marked(...pair.sides).map((text, side) => [
      valueChip(side ? "after" : "before", text),
      h("div.test", pair.sources[side]),
    ]),
  ];
  const direction = badge(field.direction === "out" ? "outbound" : "inbound", "quiet");
  return [
    h("div.heading", h("h2", driftTitle(field)), h("div.tags", h("code.faint", field.location), direction)),
    h("div.steps", driftStep(field, accept)),
    h("h3", `${number(field.samples.length)} of ${count(field.distinct, "value")}`),
    h(
      "div.buttons",
      field.samples.map((sample) => h("code.value.sample", sample)),
    ),
    h("h3", "Example pairs"),
    table(["Call", "Earlier", "Later"], field.examples, example),
    h("h3", count(field.endpoints.length, "endpoint")),
    h(
      "div",
      some.map(endpoint),
      rest.length > 0 && h("details", h("summary", `${rest.length} more`), rest.map(endpoint)),
    ),
  ];
}

function driftStep(field, accept) {
  const inResponse = field.part === "response";
  const [what, where] = inResponse ? ["rule", "settings"] : ["transform", "blueprint"];
  if (!field.suggestion) return h("div.step", h("span.question", field.obstacle));
  const question = inResponse
    ? "Shows up as a finding, but is meant to move? Ids, tokens and clocks seldom need a rule."
    : "Meant to move? A wildcard lets a proxymock mock match whatever is sent here.";
  return h(
    "div.step",
    h("span.question", field.accepted ? `The ${what} is in the ${where}.` : question),
    h(
      "div.buttons",
      !field.accepted &&
        h("button.button", { type: "button", onclick: () => accept(field) }, icon("pass"), `Add to the ${where}`),
      copyButton(`Copy ${what}`, `the ${what}`, field.suggestion),
    ),
  );
}

function driftDialog(project, drift, field, onaccepted) {
  const inResponse = field.part === "response";
  openDialog({
    title: inResponse ? "Add a rule to the settings" : "Add a transform to the blueprint",
    action: "Add",
    content: [
      block(field.suggestion),
      inResponse &&
        labelled("Why does it move? (optional)", h("input", { name: "reason", autocomplete: "off", autofocus: true })),
      h("p.note", "Writes to ", h("code", drift.files[field.part])),
    ],
    async onsubmit(values) {
      await ask(pathOf(project, "drift", drift.listing, "accept"), { index: drift.fields.indexOf(field), ...values });
      return () => {
        field.accepted = true;
        toast(inResponse ? "Added the rule; it counts from the next comparison" : "Added the transform");
        onaccepted();
      };
    },
  });
}
