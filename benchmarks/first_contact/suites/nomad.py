"""A Nomad server with no clients, so that jobs are planned and never run: version 1.5, then version 1.11."""

import json
import secrets
import uuid

from client import Client, made_up, poll
from servers import free_port, tool

ROOT = str(uuid.uuid4())


def serve(host, new):
    settings = {
        "data_dir": str(host.folder / "data"),
        "name": "one",
        "bind_addr": "127.0.0.1",
        "advertise": dict.fromkeys(("http", "rpc", "serf"), "127.0.0.1"),
        "ports": {"http": host.port, "rpc": free_port(), "serf": free_port()},
        "server": {"enabled": True, "bootstrap_expect": 1},
        "acl": {"enabled": True},
        "consul": dict.fromkeys(("auto_advertise", "server_auto_join", "client_auto_join"), False),
        "disable_update_check": True,
    }
    host.start(
        tool("nomad-new" if new else "nomad-old") / "nomad",
        "agent",
        "-config",
        host.write("nomad.json", json.dumps(settings)),
    )
    api = Client(host.url, "setup", [])
    poll(
        lambda: api.post("/v1/acl/bootstrap", {"BootstrapSecret": ROOT}, fails=None), lambda token: "SecretID" in token
    )
    log_in(api)
    poll(lambda: api.put("/v1/var/ready", {"Items": {"ready": "yes"}}, fails=None), lambda found: "Path" in found)


def log_in(api, token=ROOT):
    api.headers["X-Nomad-Token"] = token


def job(name=None, count=2, **more):
    name = name or made_up("web")
    task = {
        "Name": "server",
        "Driver": "docker",
        "Config": {"image": "web:1"},
        "Resources": {"CPU": 200, "MemoryMB": 128},
    }
    groups = [{"Name": "app", "Count": count, "Tasks": [task]}]
    return {"ID": name, "Name": name, "Datacenters": ["dc1"], "Type": "service", "TaskGroups": groups, **more}


def register(api, spec):
    log_in(api)
    if evaluation := api.post("/v1/jobs", {"Job": spec})["EvalID"]:
        poll(lambda: api.get(f"/v1/evaluation/{evaluation}"), lambda found: found["Status"] == "complete")
    return f"/v1/job/{spec['ID']}"


def test_reports_its_state(api):
    log_in(api)
    api.get("/v1/status/leader")
    api.get("/v1/regions")
    api.get("/v1/agent/health")
    api.get("/v1/nodes")
    api.get("/v1/operator/scheduler/configuration")


def test_registers_a_job(api):
    path = register(api, job(Meta={"owner": "équipe web"}))
    assert api.get(path)["Status"] == "pending"
    api.get(f"{path}/summary")
    api.get(f"{path}/evaluations")
    api.get(f"{path}/allocations")


def test_plans_a_change(api):
    path = register(api, spec := job())
    api.post(f"{path}/plan", {"Job": job(spec["ID"], count=3), "Diff": True})
    api.post("/v1/jobs", {"Job": spec, "EnforceIndex": True, "JobModifyIndex": 0}, fails=True)


def test_refuses_a_bad_job(api):
    log_in(api)
    api.post("/v1/validate/job", {"Job": job(Priority=500)})
    api.post("/v1/jobs", {"Job": job(TaskGroups=[])}, fails=True)
    api.post("/v1/jobs/parse", {"JobHCL": 'job "broken" {'}, fails=True)
    api.get("/v1/job/unknown", fails=True)


def test_reverts_a_job(api):
    register(api, spec := job())
    path = register(api, job(spec["ID"], Priority=70))
    api.post(f"{path}/revert", {"JobID": spec["ID"], "JobVersion": 0})
    api.get(f"{path}/versions")
    api.post(f"{path}/revert", {"JobID": spec["ID"], "JobVersion": 9}, fails=True)


def test_scales_and_stops_a_job(api):
    path = register(api, job(Type="batch"))
    api.post(f"{path}/scale", {"Count": 4, "Target": {"Group": "app"}, "Message": "Friday sale"})
    api.get(f"{path}/scale")
    api.delete(path, purge="true")
    api.get(path, fails=True)


def test_dispatches_a_job(api):
    path = register(api, job(made_up("export"), 1, Type="batch", ParameterizedJob={"MetaRequired": ["month"]}))
    api.post(f"{path}/dispatch", {}, fails=True)
    child = api.post(f"{path}/dispatch", {"Meta": {"month": "March"}})
    poll(lambda: api.get(f"/v1/evaluation/{child['EvalID']}"), lambda found: found["Status"] == "complete")
    api.get("/v1/jobs", prefix=child["DispatchedJobID"])


def test_pages_through_jobs(api):
    team = made_up("shop")
    for name in ("cart", "auth", "mail"):
        register(api, job(f"{team}-{name}", Type="batch"))
    api.get("/v1/jobs", prefix=team, per_page=2)
    api.get("/v1/jobs", prefix=team, per_page=2, next_token=api.last.headers["X-Nomad-Nexttoken"])
    api.post("/v1/search", {"Prefix": team, "Context": "jobs"})


def test_keeps_variables(api):
    log_in(api)
    folder = made_up("billing")
    first = api.put(path := f"/v1/var/{folder}/db", {"Items": {"user": "app", "password": secrets.token_hex(8)}})
    api.put(path, {"Items": {"user": "report"}}, cas=first["ModifyIndex"])
    api.put(path, {"Items": {"user": "late"}}, cas=first["ModifyIndex"], fails=True)
    api.get(path)
    api.get("/v1/vars", prefix=folder)
    api.delete(path)
    api.get(path, fails=True)


def test_manages_a_namespace(api):
    log_in(api)
    api.post("/v1/namespace", {"Name": (name := made_up("staging")), "Description": "For trials"})
    api.get(f"/v1/namespace/{name}")
    api.get("/v1/namespaces")
    api.post("/v1/namespace", {"Name": "no spaces"}, fails=True)
    api.delete(f"/v1/namespace/{name}")
    api.delete("/v1/namespace/default", fails=True)


def test_limits_a_token(api):
    log_in(api)
    name = made_up("readers")
    api.post(f"/v1/acl/policy/{name}", {"Name": name, "Rules": 'namespace "default" { policy = "read" }'})
    api.get(f"/v1/acl/policy/{name}")
    token = api.post("/v1/acl/token", {"Name": "ci", "Type": "client", "Policies": [name], "ExpirationTTL": "1h"})
    log_in(api, token["SecretID"])
    api.get("/v1/acl/token/self")
    api.post("/v1/jobs", {"Job": job()}, fails=True)
    log_in(api)
    api.delete(f"/v1/acl/token/{token['AccessorID']}")
    log_in(api, token["SecretID"])
    api.get("/v1/acl/token/self", fails=True)


def test_manages_a_role(api):
    log_in(api)
    name = made_up("nodes")
    api.post(f"/v1/acl/policy/{name}", {"Name": name, "Rules": 'node { policy = "read" }'})
    role = api.post("/v1/acl/role", {"Name": made_up("operator"), "Policies": [{"Name": name}]})
    api.get(f"/v1/acl/role/{role['ID']}")
    api.get("/v1/acl/roles")
    api.post("/v1/acl/role", {"Name": "empty"}, fails=True)
    api.delete(f"/v1/acl/role/{role['ID']}")


def test_exchanges_a_one_time_token(api):
    log_in(api)
    log_in(api, api.post("/v1/acl/token", {"Name": "browser", "Type": "management"})["SecretID"])
    secret = {"OneTimeSecretID": api.post("/v1/acl/token/onetime")["OneTimeToken"]["OneTimeSecretID"]}
    api.post("/v1/acl/token/onetime/exchange", secret)
    api.post("/v1/acl/token/onetime/exchange", secret, fails=True)
