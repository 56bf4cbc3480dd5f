// Where the reader is, kept in the address's fragment so that a link or a reload leads back there.

const place = {
  get: (name) => new URLSearchParams(location.hash.slice(1)).get(name),

  /** Changes some keys, and drops those set to null. With `step`, the browser's Back button undoes it. */
  set(changes, { step = false } = {}) {
    const keys = new URLSearchParams(location.hash.slice(1));
    for (const [name, value] of Object.entries(changes)) {
      if (value === null) keys.delete(name);
      else keys.set(name, value);
    }
    try {
      history[step ? "pushState" : "replaceState"](null, "", `#${keys}`);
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
