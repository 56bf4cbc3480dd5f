// Two whole responses side by side.

const SHORT_VIEW = 16; // lines that are shown without folding
const CONTEXT = 3; // lines on each side of a change
const NOISE_PATCH = 5; // lines

/** `lines` are those of `outline`. Stretches far from the finding are folded, and open on a click. */
function sideBySide(lines, labels, reasons) {
  const near = inSight(lines);
  const body = h("tbody");
  for (let at = 0, end; at < lines.length; at = end) {
    for (end = at; end < lines.length && near[end] === near[at];) end++;
    const stretch = lines.slice(at, end);
    append(body, [near[at] || stretch.length < 4 ? diffRows(stretch, reasons) : foldedRows(stretch, reasons)]);
  }
  const titles = [...labels, h("span.unseen", "Why it is marked")].map((label) => h("th", { scope: "col" }, [label]));
  return h("div.diff", h("table", { "aria-label": "The two responses" }, h("thead", h("tr", titles)), body));
}

/** For each line, whether it starts unfolded. Noise does only where it is in one small patch, and so hides no change. */
function inSight(lines) {
  const places = (test) => lines.flatMap((line, at) => (test(line) ? [at] : []));
  const own = lines.filter((line) => line.own);
  const parents = new Set(own.flatMap((line) => line.parents));
  const near = lines.map((line, at) => lines.length <= SHORT_VIEW || at === 0 || parents.has(line));
  const noise = places((line) => line.mark === "noise");
  if (noise.at(-1) - noise[0] < NOISE_PATCH) near.fill(true, noise[0], noise.at(-1) + 1);
  for (const at of places((line) => (own.length ? line.own : line.mark === "changed"))) {
    near.fill(true, Math.max(at - CONTEXT, 0), at + CONTEXT + 1);
  }
  const isOfTheStatus = lines[0].own && !lines[0].path;
  return isOfTheStatus ? near.fill(true, 0, 2 * SHORT_VIEW) : near;
}

const notKept = (note) => h("span", `${note} not kept in the report`);

function diffRows(lines, reasons) {
  return lines.map(({ sides, mark, note, own }) => {
    if (mark === "fold") return h("tr.fold", h("td", { colspan: 3 }, notKept(note)));
    const texts = mark === "changed" ? marked(...sides) : sides;
    const why = mark === "noise" && Object.hasOwn(reasons, note) ? reasons[note] : null;
    return h(
      `tr.${mark}.${sides[0] === sides[1] ? "equal" : ""}.${own ? "own" : ""}`,
      texts.map((text, side) =>
        h(`td.${text === null ? "none" : side ? "after" : "before"}`, { style: hanging(sides[side]) }, [text]),
      ),
      h("td.why", note && h("span", { title: why }, inWords(note))),
    );
  });
}

/** A line that wraps goes on below its own start. */
function hanging(line) {
  const depth = Math.min(line?.search(/[^ ]|$/) ?? 0, 16) + 2;
  return { textIndent: `-${depth}ch`, paddingLeft: `calc(22px + ${depth}ch)` };
}

function foldedRows(lines, reasons) {
  const having = (mark, what) => {
    const some = lines.filter((line) => line.mark === mark).length;
    return some ? `, ${number(some)} ${what}` : "";
  };
  const onclick = () => {
    const opened = diffRows(lines, reasons);
    row.replaceWith(...opened);
    opened[0].tabIndex = -1;
    opened[0].focus({ preventScroll: true });
  };
  const label = `Show ${count(lines.length, "line")}${having("changed", "of other findings")}${having("noise", "with noise")}`;
  const row = h("tr.fold", h("td", { colspan: 3 }, h("button", { type: "button", onclick }, label)));
  return row;
}

/** What each reason for noise in these lines stands for. */
function noiseLegend(lines, reasons) {
  const used = Object.keys(reasons).filter((name) => lines.some((line) => line.mark === "noise" && line.note === name));
  return (
    used.length > 0 &&
    h(
      "p.legend",
      used.map((name) => h("span", h("b", name), ` ${reasons[name]}`)),
    )
  );
}
