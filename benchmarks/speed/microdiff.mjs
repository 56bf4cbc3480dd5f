// The same job as rivals.py, on Node: node microdiff.mjs FOLDER
import { readdirSync, readFileSync } from "node:fs";
import AdmZip from "adm-zip";
import diff from "microdiff";

const parsed = (text) => (text.startsWith("<") ? { text } : JSON.parse(text));

function texts(path) {
  if (path.endsWith(".har")) {
    return JSON.parse(readFileSync(path, "utf8")).log.entries.map((entry) => entry.response.content.text);
  }
  const trace = new AdmZip(`${path}/trace.zip`);
  const lines = trace.readAsText("0-trace.network").split("\n");
  return lines.map((line) => trace.readAsText(JSON.parse(line).snapshot.response.content._file));
}

const folder = process.argv[2];
let found = 0;
for (const test of readdirSync(`${folder}/off`)) {
  const [off, on] = ["off", "on"].map((side) => texts(`${folder}/${side}/${test}`));
  off.forEach((text, call) => (found += diff(parsed(text), parsed(on[call])).length));
}
console.log(found);
