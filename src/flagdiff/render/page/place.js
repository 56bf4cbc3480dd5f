// Where the reader is, kept in the address's fragment so that a link or a reload leads back there.

const place = {
  get: (name) => new URLSearchParams(location.hash.slice(1)).get(name),

  /** The fragment with some keys changed, and without those set to null. */
  with(changes) {
    const keys = new URLSearchParams(location.hash.slice(1));
    for (const [name, value] of Object.entries(changes)) {
      if (value === null) keys.delete(name);
      else keys.set(name, value);
    }
    return `#${keys}`;
  },

  /** With `step`, the browser's Back button undoes it. */
  set(changes, { step = false } = {}) {
    try {
      history[step ? "pushState" : "replaceState"](null, "", place.with(changes));
    } catch {
      // A sandboxed frame has no history to write to. The page works without it.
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
