// The list of projects, and uploading one.

const FIRST_STEPS = `flagdiff project create checkout
flagdiff project capture checkout off=recordings/off on=recordings/on`;

async function homePage() {
  const { folder, projects } = await ask("");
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
      block(FIRST_STEPS),
    );
  return [
    pageHead("Projects", ["In ", h("code", folder)], upload),
    projects.length ? table([["Project", "wide"], "Runs", "Last comparison", "When"], projects, cells) : empty(),
  ];
}

function uploadDialog() {
  openDialog({
    title: "Upload a project",
    action: "Upload",
    content: [
      labelled("An exported project", h("input", { type: "file", name: "file", accept: ".zip", required: true })),
      labelled("Name", h("input", { name: "name", placeholder: "The name that it was exported with" })),
      checkbox("replace", "Replace a project of that name"),
    ],
    async onsubmit({ file, ...rest }) {
      const { name } = await ask(`?${new URLSearchParams({ file: file.name, ...rest })}`, file);
      return () => location.assign(linkTo({ project: name }));
    },
  });
}
