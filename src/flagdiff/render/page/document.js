// A page as its text, and a spreadsheet, a CSV file or a page's table as a table.

const DATA_TYPES = /json|[/+]xml|grpc|event-stream|urlencoded|multipart/i;
const PAGE_TYPES = /html|x-component|pdf/i;
const BRACKETS = new Set(["{", "}", "[", "]", "{}", "[]"]);

/** Where in its path a line has the `rows` of the table that it is in; or -1. */
function tableDepth(path) {
  const isHolder = (at) => at === 0 || path[at - 1] === "content" || ["tables", "sheets"].includes(path[at - 2]);
  return path.findIndex((key, at) => key === "rows" && path[at + 1] === null && isHolder(at));
}

/** Whether the finding lies in the content of a page or a file, and not in data. */
function isDocument(lines) {
  const types = lines.find((line) => !line.path && line.sides[0]?.startsWith("content-type: "))?.sides.join() ?? "";
  if (!lines.some((line) => line.own && line.path?.length) || (DATA_TYPES.test(types) && !/xhtml/.test(types)))
    return false;
  return PAGE_TYPES.test(types) || (types !== "" && lines.some((line) => line.path && tableDepth(line.path) >= 0));
}

/** The parts that hold the finding, and the others folded below them. */
function documentView(lines, labels, reasons) {
  const draw = (part) =>
    h("section.part", h("h4", part.title), part.depth < 0 ? prose(part, labels, reasons) : grid(part, labels));
  const parts = partsOfDocument(lines);
  const [own, others] = [true, false].map((is) => parts.filter((part) => part.lines.some((one) => one.own) === is));
  const changed = others.filter((part) => part.lines.some((line) => line.mark === "changed")).length;
  const ontoggle = () => rest.children.length === 1 && append(rest, others.map(draw));
  const title = `${count(others.length, "other part")}${changed ? `, ${number(changed)} with other findings` : ""}`;
  const rest = h("details.rest", { ontoggle }, h("summary", title));
  return [own.map(draw), others.length > 0 && rest];
}

/** A part is one table, or the texts of one place, such as "main › headings". */
function partsOfDocument(lines) {
  const parts = [];
  let name = ""; // of the sheet or the file
  let isOpen = false; // whether the last part may go on
  for (const line of lines) {
    const { path, values } = line;
    if (line.mark === "fold" && isOpen) parts.at(-1).lines.push(line);
    if (!path?.length) continue;
    isOpen = false;
    const depth = tableDepth(path);
    const isBare = values.every((value) => !value || BRACKETS.has(value));
    const isEmpty = line.own && values.some((value) => value === "{}" || value === "[]");
    if (isBare && depth < 0 && line.note !== "order_changed" && !isEmpty) continue;
    if (["sheets", "files"].includes(path[0]) && path.length === 3 && path[2] === "name")
      name = unquoted(values[0] ?? values[1]);
    const end = depth >= 0 ? depth + 1 : isBare || !path.includes(null) ? path.length : path.lastIndexOf(null);
    const keys = path.slice(name ? 1 : 0, depth >= 0 ? depth : end).map((key) => (key === "tables" ? "table" : key));
    const title = [name, ...keys].filter(Boolean).join(" › ") || "table";
    const holder = depth >= 0 ? line.parents[depth] : null;
    if (parts.at(-1)?.title !== title || parts.at(-1).holder !== holder)
      parts.push({ title, depth, end, holder, lines: [] });
    parts.at(-1).lines.push(line);
    isOpen = true;
  }
  return parts;
}

/** Without quotes, unless those are all that differs. */
function plainly(line) {
  const texts = line.values.map((value) => value && unquoted(value));
  return texts[0] === texts[1] && line.values[0] !== line.values[1] ? line.values : texts;
}

function prose({ lines, end }, labels, reasons) {
  const asText = (line) => {
    if (line.mark === "fold") return line;
    if (line.note === "order_changed") return { ...line, sides: ["(in one order)", "(in another)"] };
    const keys = line.path.slice(end).filter((key) => key && key !== "text");
    const label = keys.length ? `${keys.join(" › ")}: ` : "";
    return { ...line, sides: plainly(line).map((text) => (text === null ? null : label + (text || "(empty)"))) };
  };
  const shown = lines.slice(0, lines.findLastIndex((line) => line.mark !== "fold") + 1);
  return h("div.prose", sideBySide(shown.map(asText), labels, reasons));
}

/** The two tables as one. Links and lists within a row get a column only where they changed. */
function grid({ lines, depth }, labels) {
  const rows = [];
  let isInRow = false;
  for (const line of lines) {
    if (line.mark === "fold") {
      if (!isInRow && !rows.at(-1)?.gap) rows.push({ gap: true });
    } else if (line.path.length === depth + 2) {
      if (isInRow && line.values.includes("{")) rows.push({ gap: true }); // the last one's end is not kept
      isInRow = line.values.includes("{");
      if (isInRow) rows.push({ opener: line, cells: [] });
    } else if (line.values.some((value) => value && !BRACKETS.has(value))) {
      rows.findLast((row) => row.cells)?.cells.push(line);
    }
  }
  if (isInRow) rows.push({ gap: true });
  const columnOf = (line) => line.path[depth + 2];
  const isBlank = (line) => columnOf(line).startsWith("column-") && plainly(line).every((text) => !text);
  const isShown = (row) => (line) =>
    columnOf(line).startsWith("#") ? line.mark === "changed" && !row.opener.note : !isBlank(line);
  const columns = [...new Set(rows.flatMap((row) => row.cells?.filter(isShown(row)).map(columnOf) ?? []))];
  const draw = ({ gap, opener, cells }) => {
    if (gap)
      return h("tr.fold", h("td", { colspan: columns.length + 1 }, h("span", "More rows, not kept in the report")));
    const side = opener.sides.indexOf(null); // the run that lacks this row
    const byColumn = grouped(cells, columnOf);
    return h(
      `tr.${["added", "removed"][side] ?? ""}.${opener.own || cells.some((line) => line.own) ? "own" : ""}`,
      h("td.sign", side >= 0 && h("span", { title: `Only in ${quoted(labels[1 - side])}` }, "+−"[side])),
      columns.map((column) =>
        h(
          "td",
          (byColumn.get(column) ?? []).map((line) => cell(line, side >= 0)),
        ),
      ),
    );
  };
  const head = h(
    "tr",
    h("td.sign"),
    columns.map((column) => h("th", { scope: "col" }, column)),
  );
  const element = h("div.grid", { tabindex: 0 }, h("table", h("thead", head), h("tbody", rows.map(draw))));
  requestAnimationFrame(() => {
    const own = element.querySelector("td:has(> .own)");
    if (own) element.scrollLeft = own.offsetLeft + own.offsetWidth - element.clientWidth;
  });
  return element;
}

function cell(line, isOneSided) {
  const [before, after] = plainly(line);
  if (isOneSided || line.mark === "same") return h("div", before ?? after);
  if (line.mark === "noise")
    return h("div.faint", { title: `Noise (${line.note}): ${after ?? ""}` }, "~ ", before ?? after);
  const sides = marked(before, after).map((text, side) => ([before, after][side] === "" ? "(empty)" : text));
  return h(`div.${line.own ? "own" : ""}`, beforeAndAfter(sides));
}
