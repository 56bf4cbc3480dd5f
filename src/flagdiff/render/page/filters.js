// A search and some choices, all kept in the address.

const UNFILTERED = { q: null, show: null, kind: null, order: null };

const filters = {
  /** The chosen value of a key, if it is one of `values`; else the first of those. */
  chosen: (key, values) => (values.includes(place.get(key)) ? place.get(key) : values[0]),

  /** A test that passes the texts that hold every word typed. */
  matcher() {
    const words = (place.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    return (...texts) => {
      const all = words.length ? texts.join("\n").toLowerCase() : "";
      return words.every((word) => all.includes(word));
    };
  },
};

function searchBox(placeholder, redraw) {
  const oninput = () => {
    place.set({ q: input.value || null });
    redraw();
  };
  const input = h("input", { type: "search", placeholder, "aria-label": placeholder, spellcheck: "false", oninput });
  input.value = place.get("q") ?? "";
  return h("label.search", icon("search"), input, h("kbd", { "aria-hidden": "true" }, "/"));
}

/** The first option is the default, which the address leaves out. */
function filterChoice(key, label, options, redraw) {
  const values = options.map((option) => option.value);
  return choice(label, options, filters.chosen(key, values), (value) => {
    place.set({ [key]: value === values[0] ? null : value });
    redraw();
  });
}

const ALL = { value: "all", label: "All" };
