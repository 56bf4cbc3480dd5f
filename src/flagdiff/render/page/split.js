// A list beside the detail of its selected item. A narrow screen shows one of the two at a time.

/**
 * Fills `split`, and returns the list. `listedUnder(item)` is the [title, tone] that the item is listed under, and
 * `opened` starts a narrow screen on the detail. `onselect(item)` is called before `detail(item)` is.
 */
function listAndDetail(split, { noun, items, start, opened, listedUnder, row, detail, onselect = () => {} }) {
  const sizes = grouped(items, (item) => listedUnder(item)[0]);
  const pane = h("article.detail", { tabindex: -1, "aria-label": `The selected ${noun}` });
  const close = () => {
    split.classList.remove("opened");
    list.focus();
  };
  const show = (item) =>
    fill(pane, h("button.button.back", { type: "button", onclick: close }, icon("back"), `All ${noun}s`), detail(item));
  const heading = (item, previous) => {
    const [title, tone] = listedUnder(item);
    if (previous && listedUnder(previous)[0] === title) return null;
    return h(`div.group.${tone}`, { "aria-hidden": "true" }, title, h("span", count(sizes.get(title).length, noun)));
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
      if (open) split.classList.add("opened");
      bringIntoSight();
    },
  });
  const onshortcut = (event) => list.move(event.detail === "j" ? 1 : -1);
  show(items[start]);
  split.classList.toggle("opened", opened);
  fill(split, h("div.listing", { "data-keys": "j k", onshortcut }, list.element), pane);
  return list;
}
