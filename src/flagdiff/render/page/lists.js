// Lists and tables of any length. Only the rows that the reader gets to are built.

const ROWS_AT_ONCE = 60;
const HEADING_PIXELS = 34; // a heading stays at the top of a list, over the rows

/** Appends `draw(item, index)` to `parent` a batch at a time; `more` is the button that belongs below the rows. */
function lazily(parent, items, draw) {
  let drawn = 0;
  const drawUpTo = (end) => {
    for (; drawn < Math.min(end, items.length); drawn++) append(parent, [draw(items[drawn], drawn)]);
    fill(more, `Show more (${(items.length - drawn).toLocaleString("en-US")} left)`);
    more.hidden = drawn === items.length;
  };
  const next = () => drawUpTo(drawn + ROWS_AT_ONCE);
  const more = h("button.more", { type: "button", onclick: next });
  next();
  if (!more.hidden) new IntersectionObserver((seen) => seen.at(-1).isIntersecting && next()).observe(more);
  return { more, drawUpTo };
}

/** A column is a title, or [title, class]; `cells(item)` gives a row's contents. */
function table(columns, items, cells, whenEmpty = "Nothing matches.") {
  if (!items.length) return h("p.empty", whenEmpty);
  const heads = columns.map((column) => (Array.isArray(column) ? column : [column, ""]));
  const body = h("tbody");
  const names = heads.map(([title]) => title.textContent ?? title);
  const row = (item) =>
    h(
      "tr",
      cells(item).map((cell, at) => h(`td.${heads[at][1]}`, { "data-column": names[at] }, [cell])),
    );
  const { more } = lazily(body, items, row);
  const head = h(
    "thead",
    h(
      "tr",
      heads.map(([title, kind]) => h(`th.${kind}`, { scope: "col" }, [title])),
    ),
  );
  return h("div.table", h("table", head, body), more);
}

/**
 * A list with one item selected, which the arrow keys move. `heading(item, previous)` may put a title above an item.
 * `onselect(item, opened)` is not called for the item that it starts on; a click and Enter open an item.
 */
function picker({ label, items, start, draw, onselect, heading = () => null }) {
  const element = h("div.picker");
  let current = start;
  let first, options, rows; // the rows that are built start at item `first`

  const build = (around) => {
    first = around < ROWS_AT_ONCE ? 0 : around - ROWS_AT_ONCE / 2;
    options = new Map();
    const list = h("div", { role: "listbox", "aria-label": label, onkeydown });
    rows = lazily(list, items.slice(first), (item, at) => {
      const index = first + at;
      options.set(index, h("div.option", { role: "option", onclick: () => select(index, true) }, [draw(item)]));
      mark(index);
      return [heading(item, at ? items[index - 1] : null), options.get(index)];
    });
    const earlier = h(
      "button.more",
      { type: "button", onclick: () => select(first - 1, false) },
      `Show earlier (${first.toLocaleString("en-US")})`,
    );
    fill(element, first > 0 && earlier, list, rows.more);
  };
  const mark = (index) => {
    options.get(index)?.setAttribute("aria-selected", index === current);
    options.get(index)?.setAttribute("tabindex", index === current ? 0 : -1);
  };
  const select = (index, opened) => {
    const previous = current;
    current = Math.max(0, Math.min(index, items.length - 1));
    if (current < first || current > first + options.size) build(current);
    rows.drawUpTo(current - first + 2);
    [previous, current].forEach(mark);
    options.get(current).focus({ preventScroll: true });
    reveal();
    onselect(items[current], opened);
  };
  const reveal = (below = 0) => {
    const [option, box] = [options.get(current), element].map((one) => one.getBoundingClientRect());
    element.scrollTop +=
      Math.max(option.bottom + Math.min(below, box.height / 3) - box.bottom, 0) +
      Math.min(option.top - box.top - HEADING_PIXELS, 0);
  };
  const onkeydown = (event) => {
    const to = { ArrowDown: current + 1, ArrowUp: current - 1, Home: 0, End: items.length, Enter: current }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    select(to, event.key === "Enter");
  };

  build(start);
  if (start) requestAnimationFrame(() => reveal(innerHeight / 3));
  return { element, move: (by) => select(current + by, false), focus: () => options.get(current).focus() };
}
