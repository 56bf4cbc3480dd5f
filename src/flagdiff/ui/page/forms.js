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

/** A modal form. It closes once `onsubmit(values)` has succeeded, and then calls what that returned. */
function openDialog({ title, content, action, onsubmit }) {
  const [errors, button] = [h("div.errors"), h("button.button.primary", action)];
  const submit = (event) => {
    event.preventDefault();
    waiting(button, errors, async () => {
      const afterwards = await onsubmit(Object.fromEntries(new FormData(event.target)));
      dialog.close();
      afterwards();
    });
  };
  const cancel = h("button.button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = h("form", { onsubmit: submit }, h("h2", title), content, errors, h("div.buttons", cancel, button));
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
}

function pageHead(title, note, ...buttons) {
  return h("div.page-head", h("div", h("h1", title), h("p.faint", note)), buttons);
}

function outcome(entry) {
  const counts = [entry.new > 0 && `${number(entry.new)} new`, entry.known > 0 && `${number(entry.known)} known`];
  return [badge(...VERDICTS[entry.verdict]), " ", counts.filter(Boolean).join(", ")];
}
