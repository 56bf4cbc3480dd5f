// How numbers, endpoints and states read, the same on every tab.

const number = (value) => value.toLocaleString("en-US");
const count = (value, noun, plural = `${noun}s`) => `${number(value)} ${value === 1 ? noun : plural}`;
const milliseconds = (value) => (value === null ? "–" : `${number(value)} ms`);
const percent = (part, whole) => `${whole ? Number(((100 * part) / whole).toPrecision(3)) : 0}%`;
const inWords = (kind) => kind.replaceAll("_", " ");
const quoted = (label) => `“${label}”`; // "on" and "off" would read as part of the sentence
const statusName = (status) => (String(status) === "0" ? "no response" : String(status));
const sum = (values) => values.reduce((total, value) => total + value, 0);

const STATUSES = {
  MISMATCH: ["Mismatch", "bad"],
  MISSING: ["Missing", "warn"],
  UNCOMPARED: ["Not compared", "quiet"],
  MATCH: ["Match", "good"],
};

const GROUPS = {
  new: ["New", "bad"],
  known: ["Known", "warn"],
  notice: ["Not blocking", "info"],
  fixed: ["Fixed", "good"],
};

const groupOf = (one) => (one.blocking ? one.state : "notice");
const badge = (label, tone) => h(`span.badge.${tone}`, label);

function endpointName({ method, path, host, direction }) {
  return h(
    "span.endpoint",
    h("span.method", method),
    " ",
    h("code", path),
    host && h("span.faint", ` at ${host}`),
    direction === "out" && [" ", badge("outbound", "quiet")],
  );
}

/** An endpoint with its test below it. */
const endpointCell = (one) => [endpointName(one), one.test && h("div.test", one.test)];
const endpointKey = (one) => JSON.stringify([one.test, one.method, one.path, one.host, one.direction]);

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

function section(title, note, ...content) {
  return h("section.section", h("h2", title), note && h("p.note", note), content);
}
