// Buttons, filters and the page's frame.

let toastTimer;

function toast(message) {
  const element = fill(document.getElementById("toast"), message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), 4000);
}

/** The clipboard API is missing on plain http and refused in some frames; the older command works there. */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const focused = document.activeElement;
    const area = h("textarea.unseen", { readonly: true });
    area.value = text;
    document.body.append(area);
    area.select();
    const done = document.execCommand("copy");
    area.remove();
    focused?.focus();
    return done;
  }
}

/** `what` ends the sentence "Copied …". */
function copyButton(label, what, text) {
  const onclick = async () => {
    const done = await copy(text);
    toast(done ? `Copied ${what}` : "This browser refuses to copy; select the text instead");
    if (!done) button.after(block(text));
  };
  const button = h("button.button", { type: "button", onclick }, icon("copy"), label);
  return button;
}

/** One choice of several. An option is {value, label, count, tone}. */
function choice(label, options, chosen, onchoose) {
  const buttons = options.map((option) => {
    const onclick = () => {
      buttons.forEach((other) => other.setAttribute("aria-pressed", other === button));
      onchoose(option.value);
    };
    const button = h(
      "button",
      { type: "button", "aria-pressed": String(option.value === chosen), onclick },
      h("span.name", { title: option.label }, option.label),
      option.count !== undefined && [" ", counter(option.count, option.tone)],
    );
    return button;
  });
  return h("div.choice", { role: "group", "aria-label": label }, buttons);
}

function counter(count, tone = "") {
  return h(`span.counter.${count ? tone : ""}`, count.toLocaleString("en-US"));
}

/** Arrow keys move between the tabs. A tab is {name, label, count, tone}; `onchoose` fills the panel. */
function tabBar(tabs, chosen, onchoose) {
  const buttons = tabs.map((tab) =>
    h(
      "button",
      {
        type: "button",
        role: "tab",
        "aria-selected": String(tab.name === chosen),
        tabindex: tab.name === chosen ? 0 : -1,
        onclick: () => onchoose(tab.name),
      },
      tab.label,
      tab.count > 0 && [" ", counter(tab.count, tab.tone)],
    ),
  );
  const onkeydown = (event) => {
    const at = buttons.indexOf(event.target);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    onchoose(tabs.at(to % tabs.length).name);
  };
  return h("div.tabs", { role: "tablist", onkeydown }, buttons);
}

function themeButton() {
  const root = document.documentElement;
  if (kept.get("theme")) root.dataset.theme = kept.get("theme");
  const onclick = () => {
    const now = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
    root.dataset.theme = now === "dark" ? "light" : "dark";
    kept.set("theme", root.dataset.theme);
  };
  const name = "Switch between light and dark";
  return h("button.button.plain", { type: "button", "aria-label": name, title: name, onclick }, icon("theme"));
}

function topBar(...middle) {
  return h("header.top", h("span.brand", icon("flag"), "flagdiff"), h("div.middle", middle), themeButton());
}

// "/" goes to the search box. An element with data-keys="j k" is sent those keys as "shortcut" events.
document.addEventListener("keydown", (event) => {
  const typing = event.target.closest?.("input, textarea, select, dialog");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z/]$/.test(event.key)) return;
  const target = document.querySelector(event.key === "/" ? ".search input" : `[data-keys~="${event.key}"]`);
  if (!target) return;
  event.preventDefault();
  if (event.key === "/") target.select();
  else target.dispatchEvent(new CustomEvent("shortcut", { detail: event.key }));
});
