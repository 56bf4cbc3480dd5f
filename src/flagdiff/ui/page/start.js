// Shows the page that the address names.

const [crumbs, main] = [h("nav.crumbs", { "aria-label": "Where you are" }), h("main", { tabindex: -1 })];
let latest;

/** The pages that lead to this one, as [title, link], and what draws it. */
function currentPage() {
  const [project, comparison, drift] = ["project", "comparison", "drift"].map(place.get);
  const trail = [["Projects", "#"]];
  if (project === null) return [trail, homePage];
  trail.push([project, linkTo({ project })]);
  if (comparison)
    return [[...trail, [`Comparison ${comparison}`]], () => comparisonPage(project, comparison, showPage)];
  if (drift) return [[...trail, ["Drift"]], () => driftPage(project, drift, showPage)];
  return [trail, () => projectPage(project)];
}

/** The old page stays, dimmed, until the new one is ready. An answer that comes late is dropped. */
async function showPage() {
  takeToken();
  document.querySelector("dialog")?.close(); // it belongs to the page that is being left
  if (place.get("drift") === null) lastDrift = {};
  const [trail, draw] = currentPage();
  const mine = (latest = draw());
  main.inert = true;
  main.ariaBusy = "true";
  const content = await mine.catch((error) => problem(error.message));
  if (mine !== latest) return;
  const [title] = trail.pop();
  if (document.title !== `${title} · flagdiff`) scrollTo(0, 0);
  document.title = `${title} · flagdiff`;
  fill(
    crumbs,
    trail.map(([label, href]) => h("a", { href }, label)),
    h("span", { "aria-current": "page" }, title),
  );
  fill(main, content);
  main.inert = false;
  main.ariaBusy = null;
  main.focus({ preventScroll: true });
}

fill(document.getElementById("page"), topBar(crumbs), main);
addEventListener("popstate", showPage);
showPage();
