// Lists and tables of any length. Only the rows that the reader gets to are built.

const ROWS_AT_ONCE = 60;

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
 * `onselect(item, byPointer)` is not called for the item that it starts on.
 */
function picker({ label, items, start, draw, onselect, heading = () => null }) {
  const options = [];
  let current = start;
  const mark = (selected) => {
    options[current].setAttribute("aria-selected", selected);
    options[current].tabIndex = selected ? 0 : -1;
  };
  const select = (index, opened) => {
    mark(false);
    current = Math.max(0, Math.min(index, items.length - 1));
    rows.drawUpTo(current + 2);
    mark(true);
    options[current].focus({ preventScroll: true });
    reveal();
    onselect(items[current], opened);
  };
  const reveal = () => {
    const [option, box] = [options[current], element].map((one) => one.getBoundingClientRect());
    const hidden = Math.max(option.bottom - box.bottom, 0) + Math.min(option.top - box.top - 34, 0);
    element.scrollTop += hidden;
  };
  const onkeydown = (event) => {
    const to = { ArrowDown: current + 1, ArrowUp: current - 1, Home: 0, End: items.length, Enter: current }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    select(to, event.key === "Enter");
  };
  const list = h("div", { role: "listbox", "aria-label": label, onkeydown });
  const rows = lazily(list, items, (item, index) => {
    const attributes = { role: "option", "aria-selected": "false", tabindex: -1, onclick: () => select(index, true) };
    options.push(h("div.option", attributes, [draw(item)]));
    return [heading(item, items[index - 1]), options[index]];
  });
  const element = h("div.picker", list, rows.more);
  rows.drawUpTo(start + 2);
  mark(true);
  if (start) requestAnimationFrame(reveal);
  return { element, move: (by) => select(current + by, false), focus: () => options[current].focus() };
}
