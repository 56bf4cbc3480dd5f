// Dialogs, buttons that wait for the server, and the parts that the pages share.

const problem = (message) => h("p.callout.bad", { role: "alert" }, message);
const labelled = (label, input) => h("label.labelled", h("span", label), input);
const checkbox = (name, label) => h("label.check", h("input", { type: "checkbox", name }), label);

function when(time) {
  const shown = new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return h("time", { datetime: time }, shown.replace(/\s/g, " "));
}

/** Runs `work` once at a time, with the button showing that it waits, and a failure shown in `errors`. */
async function waiting(button, errors, work) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  fill(errors);
  try {
    await work();
  } catch (error) {
    fill(errors, problem(error.message));
  } finally {
    button.ariaBusy = null;
  }
}

/**
 * A modal form. It closes once `onsubmit(values)` has succeeded, and then calls what that returned.
 * `prepare(values, signal)` comes first and changes nothing: leaving the form stops it. After it, the form stays.
 */
function openDialog({ title, content, action, prepare = () => null, onsubmit }) {
  const [errors, button, left] = [h("div.errors"), h("button.button.primary", action), new AbortController()];
  const submit = (event) => {
    event.preventDefault();
    waiting(button, errors, async () => {
      const values = Object.fromEntries(new FormData(event.target));
      const prepared = await prepare(values, left.signal);
      if (!dialog.open) return;
      cancel.disabled = true;
      try {
        const afterwards = await onsubmit(values, prepared);
        if (!dialog.open) return toast(`${title}: done. Reload the page to see it`);
        dialog.close();
        afterwards();
      } catch (error) {
        if (!dialog.open) toast(`${title}: ${error.message}`);
        throw error;
      } finally {
        cancel.disabled = false;
      }
    });
  };
  const cancel = h("button.button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = h("form", { onsubmit: submit }, h("h2", title), content, errors, h("div.buttons", cancel, button));
  const oncancel = (event) => cancel.disabled && event.preventDefault();
  const onclose = () => {
    left.abort();
    dialog.remove();
  };
  const dialog = h("dialog", { "aria-label": title, oncancel, onclose }, form);
  document.body.append(dialog);
  dialog.showModal();
}

function pageHead(title, note, ...buttons) {
  return h("div.page-head", h("div", h("h1", title), h("p.faint", note)), buttons);
}

/** A past comparison's verdict, with the options that it was reached on. */
function outcome({ verdict, changes, gate }) {
  const counts = [
    changes.new && count(changes.new, "new change"),
    changes.bugs && count(changes.bugs, "open bug"),
    changes.known && `${number(changes.known)} intended`,
  ];
  const options = [gate.fail_on && gate.fail_on !== "new" && `--fail-on ${gate.fail_on}`, gate.raw && "--raw"];
  const [word, tone] = VERDICTS[verdict];
  return [
    badge(word, verdict === "pass" && changes.new ? "warn" : tone),
    " ",
    counts.filter(Boolean).join(", "),
    options.filter(Boolean).map((option) => [" ", h("code.option-used", option)]),
  ];
}
