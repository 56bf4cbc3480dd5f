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

const STANDINGS = {
  same: ["The same", "good"],
  "as agreed": ["As agreed", "info"],
  "not compared": ["Not compared", "quiet"],
  "open bugs": ["Open bugs", "warn"],
  "new changes": ["New changes", "bad"],
};

const GROUPS = {
  new: ["New", "bad"],
  bug: ["Open bug", "warn"],
  intended: ["Intended", "info"],
  notice: ["Not blocking", "quiet"],
  fixed: ["Fixed", "good"],
  stale: ["Not seen", "quiet"],
};

/** Of a change, or of a finding. */
function groupOf(one) {
  if (!one.blocking) return "notice";
  if (one.state === "new") return "new";
  return one.bug || one.accepted?.as === "bug" ? "bug" : "intended";
}

const newChanges = (comparison) => comparison.causes.filter((cause) => groupOf(cause) === "new");
const badge = (label, tone) => h(`span.badge.${tone}`, label);
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function endpointName({ method, path, operation, host, direction }) {
  return h(
    "span.endpoint",
    h("span.method", method),
    " ",
    h("code", path),
    operation && [" ", h("code", operation)],
    host && h("span.faint", ` at ${host}`),
    direction === "out" && [" ", badge("outbound", "quiet")],
  );
}

/** An endpoint with its test below it. */
const endpointCell = (one) => [endpointName(one), one.test && h("div.test", one.test)];
const endpointKey = (one) => JSON.stringify([one.test, one.route]);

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
