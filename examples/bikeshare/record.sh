#!/usr/bin/env bash
# Records the suite into recordings/{off,on,off-again}. Needs Python, Node 20 and a Chromium: $CHROMIUM, or one on PATH.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
CHROMIUM=${CHROMIUM:-$(command -v chromium || command -v chromium-browser || command -v google-chrome || true)}
export CHROMIUM

# Traces embed absolute paths, so run from a copy.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$here"/{server.py,index.html,package.json,playwright.config.js,tests} "$work"
cd "$work"
npm install --no-audit --no-fund --no-package-lock

NEW_BACKEND=0 npx playwright test --output recordings/off
NEW_BACKEND=1 npx playwright test --output recordings/on
NEW_BACKEND=0 npx playwright test --output recordings/off-again

rm -f recordings/*/.last-run.json
python3 "$here/../../tests/recordings/suite/relocate.py" recordings "$work" /suite
rm -rf "$here/recordings"
cp -R recordings "$here"
