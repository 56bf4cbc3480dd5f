// Reads from a view's rows where each line stands in its response, and which lines are one finding's.

const LINE = /^( *)(?:("(?:[^"\\]|\\.)*"): )?(.*)$/s;

function unquoted(text) {
  try {
    return text.startsWith('"') ? JSON.parse(text) : text;
  } catch {
    return text; // a line of plain text that only looks like JSON
  }
}

function partsOf(text) {
  const [, indent, label, value] = LINE.exec(text);
  return { depth: indent.length, key: label ? unquoted(label) : null, value, opens: value === "{" || value === "[" };
}

/**
 * The rows as {sides, mark, note, own}. A line of the body also has its `path` (keys, and null for a list's item), its
 * `values` without their keys, and its `parents`, the lines that open the objects and lists around it.
 */
function outline(rows, finding) {
  const blank = rows.findIndex(([before, after]) => before === "" && after === "");
  const open = [[], []];
  let own = false;
  return rows.map(([before, after, mark, note], at) => {
    const line = { sides: [before, after], mark, note, own: false, parents: [] };
    if (mark === "fold" || at === blank) return line;
    let paths = [at ? [":header", (before ?? after).split(": ")[0]] : [":status"]];
    if (at > blank) {
      paths = line.sides.map((text, side) => {
        const parts = partsOf(text ?? before ?? after);
        const above = open[side].filter((one) => one.depth < parts.depth);
        if (text !== null) open[side] = parts.opens ? [...above, { ...parts, line }] : above;
        line.parents.push(...above.map((one) => one.line));
        return above.length ? [...above.slice(1), parts].map((one) => one.key) : [];
      });
      line.path = paths[before === null ? 1 : 0];
      line.values = line.sides.map((text) => text && partsOf(text).value);
    }
    // Only the first line of an object that came or went has a note.
    own = mark === "changed" && (note ? paths.some((path) => isOf(finding, path, line)) : own);
    return Object.assign(line, { own });
  });
}

/** In a finding's `steps`, true is any key. */
function isOf({ steps, kind }, path, line) {
  if (!steps || (!line.path && steps[0] !== path[0])) return false;
  const fits = (step, at) => at >= path.length || step === path[at] || (step === true && path[at] !== null);
  if (!steps.every(fits)) return false;
  if (path.length < steps.length) return line.values.some((value) => value?.startsWith('"')); // it is inside a string
  if (kind === "security") return true;
  if (kind.startsWith("item_") || line.note.startsWith("item_"))
    return kind === line.note && path.length === steps.length + 1;
  return path.length === steps.length || (kind === line.note && kind.startsWith("field_") && !steps.length);
}
