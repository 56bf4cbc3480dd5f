// A list beside the detail of its selected item. A narrow screen shows one of the two at a time.

/**
 * Fills `split`, and returns the list. `listedUnder(item)` is the [title, tone, note] that the item is listed under.
 * `onselect(item)` puts the item into the address, before `detail(item)` is called. A narrow screen starts on the
 * detail if the address names an item (`isNamed`), and does not say `list`.
 */
function listAndDetail(split, { noun, items, start, isNamed, listedUnder, row, detail, onselect }) {
  const sizes = grouped(items, (item) => listedUnder(item)[0]);
  const pane = h("article.detail", { tabindex: -1, "aria-label": `The selected ${noun}` });
  const close = () => {
    split.classList.remove("opened");
    noteSide(split);
    list.focus();
  };
  const show = (item) =>
    fill(pane, h("button.button.back", { type: "button", onclick: close }, icon("back"), `All ${noun}s`), detail(item));
  const heading = (item, previous) => {
    const [title, tone, note] = listedUnder(item);
    if (previous && listedUnder(previous)[0] === title) return null;
    return [
      h(`div.group.${tone}`, { "aria-hidden": "true" }, title, h("span", count(sizes.get(title).length, noun))),
      note && h("p.note.advice", { "aria-hidden": "true" }, note),
    ];
  };
  const bringIntoSight = () => {
    if (!pane.offsetParent) return document.activeElement.scrollIntoView({ block: "nearest" });
    if (!list.element.offsetParent) pane.focus({ preventScroll: true });
    const below = document.activeElement.getBoundingClientRect().bottom > innerHeight;
    if (below || split.getBoundingClientRect().top < 0) split.scrollIntoView();
  };
  const list = picker({
    label: `${noun}s`,
    items,
    start,
    heading,
    draw: (item) => [h("span.unseen", `${listedUnder(item)[0]}: `), row(item)],
    onselect(item, open) {
      onselect(item);
      show(item);
      noteSide(split);
      if (open && !pane.offsetParent) place.set({ list: null }, { step: true }); // so that Back leads to the list
      if (open) split.classList.add("opened");
      bringIntoSight();
    },
  });
  const onshortcut = (event) => list.move(event.detail === "j" ? 1 : -1);
  show(items[start]);
  split.classList.toggle("opened", isNamed && place.get("list") === null);
  fill(split, h("div.listing", { "data-keys": "j k", onshortcut }, list.element), pane);
  return list;
}

/** Has the address say `list` while a narrow screen shows only that. */
function noteSide(split) {
  const pane = split.querySelector(".detail");
  place.set({ list: pane && !pane.offsetParent ? 1 : null });
}
