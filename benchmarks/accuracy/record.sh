#!/usr/bin/env bash
# Records each server's suite three times, from a fresh database and on another port, into OUT_DIR/<server>/{a,b,c}.
# Needs Node 20, Python 3.11 and curl.
set -euo pipefail

[ $# -ge 1 ] || { echo "usage: $0 OUT_DIR [SERVER...]" >&2; exit 2; }
here=$(cd "$(dirname "$0")" && pwd)
out=$(mkdir -p "$1" && cd "$1" && pwd)
shift
[ $# -ge 1 ] || set -- jupyter datasette json-server django

work=$(mktemp -d)
pid=
trap '[ -z "$pid" ] || kill "$pid"; rm -rf "$work"' EXIT
cp -R "$here/." "$work"
cd "$work"
npm install --no-audit --no-fund --no-package-lock
python3 -m venv venv
venv/bin/pip install --quiet -r requirements.txt
export PATH=$work/venv/bin:$work/node_modules/.bin:$PATH PYTHONUNBUFFERED=1

# Each of these runs in an empty folder and becomes the server.
serve_jupyter() {
  mkdir files
  export JUPYTER_CONFIG_DIR=$PWD/config JUPYTER_DATA_DIR=$PWD/data IPYTHONDIR=$PWD/ipython
  exec jupyter-server --ip 127.0.0.1 --port "$port" --port-retries 0 --allow-root --ServerApp.root_dir files
}

serve_datasette() {
  python -c 'import sqlite3, sys; sqlite3.connect("birds.db").executescript(sys.stdin.read())' <"$work/datasette/birds.sql"
  exec datasette birds.db --host 127.0.0.1 --port "$port" --metadata "$work/datasette/metadata.json" --root
}

serve_json-server() {
  cp "$work/json-server/db.json" .
  exec json-server db.json --host 127.0.0.1 --port "$port"
}

serve_django() {
  export PYTHONPATH=$work/django DJANGO_SETTINGS_MODULE=library.settings
  django-admin migrate --run-syncdb
  django-admin shell -c 'from library.seed import seed; seed()'
  exec django-admin runserver --noreload "127.0.0.1:$port"
}

wait_for_server() {
  for _ in {1..300}; do
    curl -s --noproxy '*' -o /dev/null "$BASE_URL" && return
    kill -0 "$pid" || break
    sleep 0.2
  done
  cat "$SERVER_LOG" >&2
  return 1
}

# Run by run, so that a server's recordings lie apart in time.
for run in a b c; do
  for server in "$@"; do
    port=$(python -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    state=$(mktemp -d "$work/state.XXXXXX")
    JUPYTER_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(24))')
    export SERVER=$server BASE_URL=http://127.0.0.1:$port SERVER_LOG=$state/server.log JUPYTER_TOKEN
    echo "== $server, run $run, port $port"
    (cd "$state" && "serve_$server") >"$SERVER_LOG" 2>&1 &
    pid=$!
    wait_for_server
    playwright test --output "$out/$server/$run"
    kill "$pid"
    wait "$pid" || true
    pid=
  done
done
