// The same job as rivals.py, on Node: node microdiff.mjs FOLDER
import { readdirSync } from "node:fs";
import AdmZip from "adm-zip";
import diff from "microdiff";

function bodies(path) {
  const trace = new AdmZip(path);
  const lines = trace.readAsText("0-trace.network").split("\n");
  return lines.map((line) => JSON.parse(trace.readAsText(JSON.parse(line).snapshot.response.content._file)));
}

const folder = process.argv[2];
let found = 0;
for (const test of readdirSync(`${folder}/off`)) {
  const [off, on] = ["off", "on"].map((side) => bodies(`${folder}/${side}/${test}/trace.zip`));
  off.forEach((body, call) => (found += diff(body, on[call]).length));
}
console.log(found);
