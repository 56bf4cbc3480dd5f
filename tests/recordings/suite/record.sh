#!/usr/bin/env bash
# Records every folder beside suite/ again. Needs Node 20, Python 3 and a Chromium: $CHROMIUM, or one on PATH.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
CHROMIUM=${CHROMIUM:-$(command -v chromium || command -v chromium-browser || command -v google-chrome)}
export CHROMIUM

# Traces embed absolute paths, so run from a copy.
work=$(mktemp -d)
out=$work/out
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$work"' EXIT

# Runs a command against a fresh server.
with_server() {
  node "$here/server.js" &
  server=$!
  for _ in {1..100}; do
    curl -fs --noproxy '*' -o /dev/null "$BASE_URL/api/health" && break
    sleep 0.1
  done
  "$@"
  kill "$server"
  wait "$server" || true
  server=
}

# Runs the whole suite, in which exactly one test must fail.
run_suite() {
  npx playwright test | tee run.log || true
  grep -Eq '^ +1 failed$' run.log
}

# Moves a file or folder to <name>/<side>.
keep() {
  mkdir -p "$out/$2"
  mv "$1" "$out/$2/$FLAG"
}

for version in 1.40.1 1.66.1; do
  cp -R "$here" "$work/$version"
  npm install --prefix "$work/$version" --no-audit --no-fund --no-save "@playwright/test@$version"
done
npm install --prefix "$work/1.66.1" --no-audit --no-fund --no-save @playwright/test@1.66.1 newman@6.2.2 socket.io@4.8.4
python3 -m venv "$work/venv"
"$work/venv/bin/pip" install --quiet playwright==1.66.1 pytest-playwright==0.10.0
mkdir "$work/python"
cp "$here/pytest_suite.py" "$work/python/test_teas.py"

for side in off:4321 on:4322; do
  export FLAG=${side%:*} PORT=${side#*:}
  export BASE_URL=http://127.0.0.1:$PORT

  cd "$work/1.40.1"
  with_server run_suite
  keep test-results trace-1.40

  cd "$work/1.66.1"
  with_server run_suite
  node strip-viewer.js playwright-report
  keep test-results trace-1.66
  keep blob-report blob-report
  keep playwright-report html-report

  SNAPSHOTS=off with_server npx playwright test --project main --reporter list items.spec.js
  keep test-results no-snapshots

  mkdir har har-zip
  with_server node har.js har/page.har
  with_server node har.js har-zip/page.zip
  keep har har
  keep har-zip har-zip

  mkdir newman sockets
  with_server npx newman run collection.json --env-var "base=$BASE_URL" -r json --reporter-json-export newman/run.json
  node live.js sockets/trace.zip
  keep newman newman
  keep sockets sockets

  cd "$work/python"
  with_server "$work/venv/bin/pytest" --quiet --tracing on
  keep test-results pytest
done

rm -rf "$out"/*/*/.workers
python3 "$here/relocate.py" "$out" "$work" /suite
for folder in "$out"/*; do
  rm -rf "$here/../${folder##*/}"
  cp -R "$folder" "$here/.."
done
