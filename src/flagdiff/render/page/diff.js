// Two values, or two whole responses, with what differs marked.

const SHORT_VIEW = 16; // rows that are shown without folding
const CONTEXT = 3; // rows on each side of a change
const NOISE_PATCH = 5; // rows

/** Both texts, each with the stretch in which they differ marked. A side that is null stays null. */
function marked(before, after) {
  if (before === null || after === null) return [before, after];
  const [a, b] = [before, after].map((text) => text.match(/\P{M}\p{M}*|\p{M}+/gu) ?? []);
  const most = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < most && a[start] === b[start]) start++;
  while (end < most - start && a.at(-1 - end) === b.at(-1 - end)) end++;
  if (start + end === 0) return [before, after];
  return [a, b].map((chars) => {
    const middle = chars.slice(start, chars.length - end).join("");
    return [chars.slice(0, start).join(""), middle && h("mark", middle), chars.slice(chars.length - end).join("")];
  });
}

function valueChip(side, text) {
  return text === null ? h("span.absent", "absent") : h(`code.value.${side}`, [text]);
}

function beforeAndAfter([before, after]) {
  if (before === null && after === null) return null;
  return h(
    "span.change",
    h("span", valueChip("before", before)),
    h("span", h("span.arrow", " → "), valueChip("after", after)),
  );
}

function examplesTable(examples, labels) {
  return table(["Where", [labels[0], "side"], [labels[1], "side"]], examples, ([at, ...sides]) =>
    [h("code", at), marked(...sides).map((text, side) => valueChip(side ? "after" : "before", text))].flat(),
  );
}

/** Rows are [before, after, mark, note]. Stretches far from any change are folded, and open on a click. */
function sideBySide(rows, labels, reasons) {
  const near = inSight(rows);
  const body = h("tbody");
  for (let at = 0, end; at < rows.length; at = end) {
    for (end = at; end < rows.length && near[end] === near[at];) end++;
    const stretch = rows.slice(at, end);
    append(body, [near[at] || stretch.length < 4 ? diffRows(stretch, reasons) : foldedRows(stretch, reasons)]);
  }
  const titles = [...labels, h("span.unseen", "Why it is marked")].map((label) => h("th", { scope: "col" }, [label]));
  return h("div.diff", h("table", { "aria-label": "The two responses" }, h("thead", h("tr", titles)), body));
}

/** For each row, whether it starts unfolded. Noise does only where it is in one small patch, and so hides no change. */
function inSight(rows) {
  const places = (wanted) => rows.flatMap(([, , mark], at) => (mark === wanted ? [at] : []));
  const near = rows.map((_, at) => rows.length <= SHORT_VIEW || at === 0);
  const noise = places("noise");
  if (noise.at(-1) - noise[0] < NOISE_PATCH) near.fill(true, noise[0], noise.at(-1) + 1);
  for (const at of places("changed")) near.fill(true, Math.max(at - CONTEXT, 0), at + CONTEXT + 1);
  const bodyChanged = rows.slice(rows.findIndex(([before]) => before === "")).some(([, , mark]) => mark === "changed");
  return bodyChanged ? near : near.fill(true, 0, 2 * SHORT_VIEW);
}

function diffRows(rows, reasons) {
  return rows.map(([before, after, mark, note]) => {
    if (mark === "fold") return h("tr.fold", h("td", { colspan: 3 }, h("span", `${note} not kept in the report`)));
    const texts = mark === "changed" ? marked(before, after) : [before, after];
    const why = mark === "noise" && Object.hasOwn(reasons, note) ? reasons[note] : null;
    return h(
      `tr.${mark}.${before === after ? "equal" : ""}`,
      texts.map((text, side) =>
        h(`td.${text === null ? "none" : side ? "after" : "before"}`, { style: hanging(side ? after : before) }, [
          text,
        ]),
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

function foldedRows(rows, reasons) {
  const noisy = rows.filter((row) => row[2] === "noise").length;
  const onclick = () => {
    const opened = diffRows(rows, reasons);
    row.replaceWith(...opened);
    opened[0].tabIndex = -1;
    opened[0].focus({ preventScroll: true });
  };
  const label = `Show ${count(rows.length, "line")}${noisy ? `, ${number(noisy)} with noise` : ""}`;
  const row = h("tr.fold", h("td", { colspan: 3 }, h("button", { type: "button", onclick }, label)));
  return row;
}

/** What each reason for noise in these rows stands for. */
function noiseLegend(rows, reasons) {
  const used = Object.keys(reasons).filter((name) => rows.some((row) => row[2] === "noise" && row[3] === name));
  return (
    used.length > 0 &&
    h(
      "p.legend",
      used.map((name) => h("span", h("b", name), ` ${reasons[name]}`)),
    )
  );
}
