// Latency, drawn. Both plots use one logarithmic scale of milliseconds.

const SHORTEST_MS = 0.1;

/** `at(ms)` is from 0 to 1, over whole powers of ten that hold every duration of both sides. */
function latencyScale(stats) {
  const powers = stats.flatMap((side) => side.durations.map(([ms]) => Math.log10(Math.max(ms, SHORTEST_MS))));
  const low = Math.floor(powers.reduce((a, b) => Math.min(a, b)));
  const high = Math.max(Math.ceil(powers.reduce((a, b) => Math.max(a, b))), low + 1);
  return {
    at: (ms) => (Math.log10(Math.max(ms, SHORTEST_MS)) - low) / (high - low),
    ms: (share) => 10 ** (low + share * (high - low)),
    ticks: Array.from({ length: high - low + 1 }, (_, step) => 10 ** (low + step)),
  };
}

const tickLabel = (ms) => (ms >= 1000 ? `${number(ms / 1000)} s` : milliseconds(ms));
const sideKey = (label, side) => h(`span.key.${side ? "after" : "before"}`, { title: label }, label);

/** For each side, the share of calls that were answered within a time. A curve further right is slower. */
function latencyPlot(stats, labels, scale) {
  const at = (share) => `${100 * share}%`;
  const curve = ({ durations, samples }, side) => {
    let done = 0;
    const steps = durations.map(
      ([ms, calls]) => `H${scale.at(ms).toFixed(4)}V${(1 - (done += calls) / samples).toFixed(4)}`,
    );
    return samples > 0 && h(`path.${side ? "after" : "before"}`, { d: `M0 1${steps.join("")}H1` });
  };
  const hint = "Share of calls answered within a time; further right is slower.";
  const [cursor, readout] = [h("div.cursor", { hidden: true }), h("span.faint", hint)];
  const onpointermove = (event) => {
    const box = area.getBoundingClientRect();
    const share = Math.min(Math.max((event.clientX - box.left) / box.width, 0), 1);
    const ms = Number(scale.ms(share).toPrecision(2));
    const within = (side) =>
      percent(sum(side.durations.filter(([one]) => one <= ms).map(([, calls]) => calls)), side.samples);
    cursor.hidden = false;
    cursor.style.left = at(share);
    fill(
      readout,
      `Within ${milliseconds(ms)}: `,
      stats.map((side, index) => `${within(side)} of ${quoted(labels[index])}`).join(", "),
    );
  };
  const onpointerleave = () => {
    cursor.hidden = true;
    fill(readout, hint);
  };
  const medians = stats.map((side, index) => `${labels[index]} ${milliseconds(side.percentiles[0])}`).join(", ");
  const area = h(
    "div.area",
    { role: "img", "aria-label": `Latency distribution. Medians: ${medians}`, onpointermove, onpointerleave },
    scale.ticks.map((ms) => h("div.x", { style: { left: at(scale.at(ms)) } }, h("span", tickLabel(ms)))),
    [0, 0.5, 0.95].map((share) =>
      h("div.y", { style: { bottom: at(share) } }, h("span", share ? `p${100 * share}` : "")),
    ),
    h("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, stats.map(curve)),
    cursor,
  );
  return h("figure.plot", h("figcaption", labels.map(sideKey), readout), area);
}

/** One route: a dot for each side's median, and a line from it to its p95. */
function routePlot(stats, scale) {
  const line = ({ percentiles: [p50, p95] }, side) =>
    p50 !== null &&
    h(`span.${side ? "after" : "before"}`, {
      style: { left: `${100 * scale.at(p50)}%`, width: `${100 * (scale.at(p95) - scale.at(p50))}%` },
    });
  const grid = { backgroundSize: `${100 / (scale.ticks.length - 1)}% 100%` };
  return h("div.spread", { "aria-hidden": "true", style: grid }, stats.map(line));
}
