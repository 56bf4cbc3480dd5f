// Every difference that was filtered, with its reason, and what each rule in the settings hid.

function noiseTab({ report, comparison }) {
  const total = (some) => sum(some.map((noise) => noise.count));
  const all = comparison.noise.toSorted((a, b) => b.count - a.count);
  const reasons = [...grouped(all, (noise) => noise.reason)]
    .map(([value, some]) => ({ value, label: value, count: total(some) }))
    .sort((a, b) => b.count - a.count);
  const filter = { reason: "all", matches: EVERYTHING };
  const rows = h("div");
  const draw = (changes) => {
    const { reason, matches } = Object.assign(filter, changes);
    const chosen = all.filter(
      (one) => [one.reason, "all"].includes(reason) && matches(one.field, one.method, one.path),
    );
    const cells = (one) => [
      one.field ? h("code", one.field) : h("span.faint", "the whole call"),
      endpointName(one),
      badge(one.reason, "quiet"),
      number(one.count),
    ];
    fill(
      rows,
      table([["Field", "wide"], ["Route", "wide"], "Reason", ["Values", "number"]], chosen, cells, "No field matches."),
    );
  };
  draw({});
  const card = ({ value, count: values }) =>
    h("div.card", h("b", number(values)), ` ${value}`, h("p.note", report.reasons[value]));
  return [
    all.length === 0
      ? h("p.empty", "No difference was filtered as noise.")
      : [
          h("div.cards", reasons.map(card)),
          h(
            "div.toolbar",
            searchBox("Search fields and paths", (matches) => draw({ matches })),
            choice("Reason", [{ value: "all", label: "All" }, ...reasons], "all", (reason) => draw({ reason })),
          ),
          rows,
        ],
    comparison.rules.length > 0 && rulesSection(comparison.rules),
  ];
}

function rulesSection(rules) {
  const cells = (use) => [
    [h("code", use.rule), !use.matched && [" ", badge("matched nothing", "warn")]],
    number(use.hidden),
  ];
  return section("Rules in the settings", null, table(["Rule", ["Hidden", "number"]], rules, cells));
}
