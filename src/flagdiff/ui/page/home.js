// The list of projects, and uploading one.

const firstSteps = (option) => `flagdiff project create checkout ${option}
flagdiff project capture checkout off=recordings/off on=recordings/on ${option}`;

async function homePage() {
  const { folder, option, projects } = await ask("");
  const cells = ({ name, runs, last, problem: why }) => [
    [h("a.link", { href: linkTo({ project: name }) }, h("b", name)), why && problem(why)],
    runs.join(", "),
    last ? h("a.quiet-link", { href: linkTo({ project: name, comparison: last.number }) }, outcome(last)) : "–",
    last && when(last.compared),
  ];
  const upload = h("button.button", { type: "button", onclick: uploadDialog }, "Upload a project");
  const empty = () =>
    h(
      "div.empty.large",
      h("h2", "No projects yet"),
      h("p", "Upload one that a colleague exported, or make one from two recordings and reload:"),
      block(firstSteps(option)),
    );
  return [
    pageHead("Projects", ["In ", h("code", folder)], upload),
    projects.length ? table([["Project", "wide"], "Runs", "Last comparison", "When"], projects, cells) : empty(),
  ];
}

function uploadDialog() {
  const name = h("input", { name: "name", placeholder: "The name that it was exported with" });
  const replace = checkbox("replace", "Replace a project of that name");
  replace.addEventListener("change", ({ target }) => {
    name.required = target.checked;
    name.placeholder = target.checked ? "The project to replace" : "The name that it was exported with";
  });
  openDialog({
    title: "Upload a project",
    action: "Upload",
    content: [
      labelled("An exported project", h("input", { type: "file", name: "file", accept: ".zip", required: true })),
      labelled("Name", name),
      replace,
    ],
    prepare: ({ file }, signal) => ask(`?${new URLSearchParams({ file: file.name, check: "" })}`, file, signal),
    async onsubmit({ file, ...rest }, { upload }) {
      const made = await ask(`?${new URLSearchParams({ upload, ...rest })}`, {});
      return () => location.assign(linkTo({ project: made.name }));
    },
  });
}
