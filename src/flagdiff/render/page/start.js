// Starts the report that is held in this file.

const report = JSON.parse(document.getElementById("data").textContent);
const main = h("main", reportPage(report));
fill(document.getElementById("page"), topBar(), main);
addEventListener("popstate", () => fill(main, reportPage(report)));
