"""Record suites against fresh servers: record.py OUT ROUND|SERVER..."""

import importlib
import json
import shutil
import sys
from pathlib import Path

import client
from servers import HERE, Host

ROUNDS = {
    "round1": ["mlflow", "etcd", "pouchdb"],
    "round2": ["parse", "node_red", "verdaccio"],
    "round3": ["nomad", "temporal", "radicale"],
    "round4": ["prefect", "vault", "meilisearch"],
    "round5": ["gitea", "kinto", "consul"],
    "round6": ["chroma", "jupyterhub", "syncthing"],
    "round7": ["rabbitmq", "airflow", "label_studio"],
    "round8": ["superset", "strapi", "phoenix"],
    "round9": ["stripe", "pretix", "vendure"],
    "round10": ["alerta", "unleash", "plone"],
    "round11": ["powerdns", "wordpress", "alertmanager"],
    "round12": ["mediawiki", "redmine", "aptly"],
    "round13": ["keystone", "icinga", "influxdb"],
    "round14": ["buildbot", "kubernetes", "request_tracker"],
    "round15": ["review_board", "mailman", "glance"],
    "round16": ["tryton", "ejabberd", "docker_registry"],
    "round17": ["zabbix", "opensearch", "prometheus"],
    "round18": ["privacyidea", "medusa", "nautobot"],
    "round19": ["roundup", "apostrophe", "pulp"],
    "round20": ["argus", "fittrackee", "pretalx"],
    "round21": ["oscar", "zenml", "misago"],
    "round22": ["ihatemoney", "zou", "doccano"],
    "browser": ["mailpit", "dagster"],
}
RUNS = ["off", "on", "off-again", "on-again", "off-third"]


def record(suite, new, folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    bugs = getattr(suite, "BUGS", []) if new else []
    for bug in bugs:
        bug.planted = 0
    with Host() as host:
        suite.serve(host, new)
        run = host.enter_context(getattr(suite, "runner", client.runner)(host, bugs))
        for name, test in vars(suite).items():
            if name.startswith("test_"):
                run(test, folder)
    if unused := [bug.change for bug in bugs if not bug.planted]:
        sys.exit(f"{folder}: these bugs changed nothing: {unused}")


def truth(server, suite):
    if hasattr(suite, "BUGS"):
        return json.dumps([bug.truth for bug in suite.BUGS], indent=1, ensure_ascii=False)
    return (HERE / "truth" / f"{server}.json").read_text()


def main(out, names):
    servers = [server for name in names for server in ROUNDS.get(name, [name])]
    suites = {server: importlib.import_module(f"suites.{server}") for server in servers}
    for run in RUNS:  # Run by run, so that one server's recordings lie apart in time.
        for server, suite in suites.items():
            print(server, run, flush=True)
            record(suite, run.startswith("on"), out / server / run)
    for server, suite in suites.items():
        (out / server / "truth.json").write_text(truth(server, suite))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:]) if sys.argv[2:] else sys.exit(__doc__)
