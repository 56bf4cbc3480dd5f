// Every difference that was filtered, with its evidence, and what each rule in the settings hid.

const NOISE_SORTS = [
  {
    assumed: true,
    title: "Assumed by its look",
    note: "Nothing in the recordings shows that these move by themselves. A control would confirm or overturn each.",
  },
  {
    assumed: false,
    title: "Explained",
    note: "By the flow of values, the clock, the old backend's own variation, or a rule.",
  },
];

function noiseTab({ report, comparison }) {
  const total = (some) => sum(some.map((noise) => noise.count));
  const all = comparison.noise.toSorted((a, b) => b.count - a.count);
  const reasons = [...grouped(all, (noise) => noise.reason)]
    .map(([value, some]) => ({ value, label: value, count: total(some) }))
    .sort((a, b) => b.count - a.count);
  const evidence = (one) => one.evidence || report.reasons[one.reason];
  const cells = (one) => [
    one.field ? h("code", one.field) : h("span.faint", "the whole call"),
    endpointName(one),
    [badge(one.reason, "quiet"), " ", evidence(one)],
    number(one.count),
  ];
  const rows = h("div");
  const draw = () => {
    const [reason, matches] = [filters.chosen("show", ["all", ...reasons.map((one) => one.value)]), filters.matcher()];
    const chosen = all.filter(
      (one) => [one.reason, "all"].includes(reason) && matches(one.field, one.method, one.path, evidence(one)),
    );
    const columns = [
      ["Field", "wide"],
      ["Route", "wide"],
      ["Evidence", "wide"],
      ["Values", "number"],
    ];
    const sections = NOISE_SORTS.flatMap(({ assumed, title, note }) => {
      const some = chosen.filter((one) => one.assumed === assumed);
      return some.length
        ? [section(`${title}: ${count(total(some), "value")}`, note, table(columns, some, cells))]
        : [];
    });
    fill(rows, sections.length ? sections : h("p.empty", "No field matches."));
  };
  draw();
  return [
    all.length === 0
      ? h("p.empty", "No difference was filtered as noise.")
      : [
          h(
            "div.toolbar",
            searchBox("Search fields and paths", draw),
            filterChoice("show", "Reason", [ALL, ...reasons], draw),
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
