// Where the reader is, kept in the address's fragment so that a link or a reload leads back there.

let unwritten = null; // the fragment, where the browser refuses to take it
addEventListener("popstate", () => (unwritten = null));

const place = {
  keys: () => new URLSearchParams((unwritten ?? location.hash).slice(1)),
  get: (name) => place.keys().get(name),

  /** The fragment with some keys changed, and without those set to null. */
  with(changes) {
    const keys = place.keys();
    for (const [name, value] of Object.entries(changes)) {
      if (value === null) keys.delete(name);
      else keys.set(name, value);
    }
    return `#${keys}`;
  },

  /** With `step`, the browser's Back button undoes it. */
  set(changes, { step = false } = {}) {
    const fragment = place.with(changes);
    try {
      history[step ? "pushState" : "replaceState"](null, "", fragment);
      unwritten = null;
    } catch {
      unwritten = fragment; // a sandboxed frame has no history to write to
    }
  },
};

/** What the browser keeps between visits, where it keeps anything. */
const kept = {
  get(name) {
    try {
      return localStorage.getItem(`flagdiff.${name}`);
    } catch {
      return null;
    }
  },
  set(name, value) {
    try {
      localStorage.setItem(`flagdiff.${name}`, value);
    } catch {
      // Storage is off, and the choice lasts until the page is closed.
    }
  },
};
