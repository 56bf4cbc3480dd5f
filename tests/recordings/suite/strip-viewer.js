// Usage: node strip-viewer.js FOLDER. Leaves an HTML report with its data and without Playwright's viewer.
const { readFileSync, rmSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');

const index = join(process.argv[2], 'index.html');
writeFileSync(index, readFileSync(index, 'utf8').replace(/<(script|style)\b[^>]*>.*?<\/\1>/gs, ''));
rmSync(join(process.argv[2], 'trace'), { recursive: true });
