// Builds elements. Text only ever enters the page through here, and never as markup.

const INVISIBLE = /((?! )[\p{Cc}\p{Cf}\p{Cs}\p{Z}])/u;
const SVG_TAGS = new Set(["svg", "path", "line", "circle", "text", "g"]);

/** h("button.small", {onclick}, "text", [more, children]). The attributes may be left out; false and null add nothing. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (["title", "aria-label", "data-column"].includes(name)) element.setAttribute(name, spelledOut(value));
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.classList.add(...classes.filter(Boolean));
  return append(element, children);
}

/** Controls, bidi marks, lone surrogates and odd spaces are shown as escapes, so that no text can hide or reorder. */
function append(element, children) {
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) {
      String(child)
        .split(INVISIBLE)
        .forEach((part, at) => part && element.append(at % 2 ? h("span.escape", escapeOf(part)) : part));
    }
  }
  return element;
}

function fill(element, ...children) {
  element.replaceChildren();
  return append(element, children);
}

function escapeOf(char) {
  const hex = char.codePointAt(0).toString(16).padStart(4, "0");
  return { "\n": "\\n", "\r": "\\r", "\t": "\\t" }[char] ?? (hex.length > 4 ? `\\u{${hex}}` : `\\u${hex}`);
}

function spelledOut(text) {
  return text.replace(new RegExp(INVISIBLE, "gu"), escapeOf);
}

/** Text of several lines. */
function block(text) {
  const lines = text.trimEnd().split("\n");
  return h(
    "pre",
    lines.map((line, at) => [at > 0 && new Text("\n"), line]),
  );
}

const ICONS = {
  flag: "M3.5 14.5V2.5h9l-2 3.25 2 3.25h-9",
  fail: "M4.5 4.5l7 7M11.5 4.5l-7 7",
  pass: "M3.5 8.5l3 3 6-7",
  error: "M8 3.5V9M8 12.25v.25",
  warning: "M8 2.5l6 10.5H2zM8 6.75v2.5M8 11v.1",
  copy: "M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM10.5 10.5l3 3",
  theme: "M13.5 9.5a5.75 5.75 0 1 1-7-7 5.25 5.25 0 0 0 7 7z",
  back: "M9.5 3.5L5 8l4.5 4.5",
};

function icon(name) {
  return h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, h("path", { d: ICONS[name] }));
}
