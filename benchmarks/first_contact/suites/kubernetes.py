"""Kubernetes's API server, with its controllers but no nodes, and with planted bugs."""

import json
import secrets
import subprocess
from base64 import b64encode
from functools import partial

import client
from bugs import Bug, apply, drop, if_sent, later, sub, swap, to, without_last
from client import Client, made_up, poll
from servers import free_port, tool

TOKEN = secrets.token_hex(16)
CORE, APPS, BATCH, RBAC = "/api/v1", "/apis/apps/v1", "/apis/batch/v1", "/apis/rbac.authorization.k8s.io/v1"
SPACES, DEFINITIONS = f"{CORE}/namespaces", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
CONTROLLERS = "deployment,replicaset,job,namespace,garbagecollector,resourcequota,serviceaccount"
MERGE, STRATEGIC = ({"Content-Type": f"application/{kind}-patch+json"} for kind in ("merge", "strategic-merge"))


def serve(host, new):
    store, peer = f"http://127.0.0.1:{(port := free_port())}", f"http://127.0.0.1:{free_port()}"
    options = [f"--listen-client-urls={store}", f"--advertise-client-urls={store}", f"--listen-peer-urls={peer}"]
    options += [f"--initial-advertise-peer-urls={peer}", f"--initial-cluster=default={peer}"]
    host.start(tool("etcd") / "etcd", *options, port=port)
    sign = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=cluster"]
    sign += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "tls.key", "-out", "tls.crt"]
    subprocess.run(sign, check=True, cwd=host.folder, capture_output=True)
    host.write("tokens.csv", f"{TOKEN},ada,1,system:masters\n")
    both = ["--bind-address=127.0.0.1", "--tls-cert-file=tls.crt", "--tls-private-key-file=tls.key"]
    options = [f"--secure-port={host.port}", f"--etcd-servers={store}", "--advertise-address=127.0.0.1"]
    options += ["--endpoint-reconciler-type=none", "--service-cluster-ip-range=192.0.2.0/24"]
    options += ["--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--service-account-issuer=cluster"]
    options += ["--service-account-key-file=tls.key", "--service-account-signing-key-file=tls.key"]
    host.start(tool("kubernetes") / "kube-apiserver", *both, *options)
    api = connect(host, "", [])
    poll(lambda: api.get("/readyz", fails=None), lambda body: body == "ok")
    access = {
        "clusters": [{"name": "it", "cluster": {"server": api.url, "certificate-authority": "tls.crt"}}],
        "users": [{"name": "it", "user": {"token": TOKEN}}],
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "current-context": "it",
    }
    options = [f"--kubeconfig={host.write('kubeconfig', json.dumps(access))}", f"--controllers={CONTROLLERS}"]
    options += [f"--secure-port={(port := free_port())}", "--leader-elect=false", "--kube-api-qps=200"]
    host.start(tool("kubernetes") / "kube-controller-manager", *both, *options, port=port)
    poll(lambda: api.get(f"{SPACES}/default/serviceaccounts")["items"], bool)


def connect(host, test, bugs):
    """The API server only speaks TLS."""
    api = Client(f"https://{host.address}", test, bugs)
    api.session.verify, api.headers["Authorization"] = str(host.folder / "tls.crt"), f"Bearer {TOKEN}"
    return api


runner = partial(client.runner, connect=connect)


def create(api, path, name, fails=False, labels=None, **fields):
    return api.post(path, {"metadata": {"name": name, "labels": labels}} | fields, fails=fails)


def space(api):
    """A new namespace, as the part of a path that follows the API's version."""
    create(api, SPACES, name := made_up("team"))
    poll(lambda: api.get(f"{SPACES}/{name}/serviceaccounts")["items"], bool)
    return f"namespaces/{name}"


def pod(**fields):
    container = {"name": "web", "image": "shop:1.4", "args": ["serve", "--port", "8080"]}
    container["resources"] = {"requests": {"cpu": "0.25", "memory": "64Mi"}}
    return {"containers": [container]} | fields


def deploy(api, where, replicas=2):
    template = {"metadata": {"labels": {"app": "shop"}}, "spec": pod()}
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": "shop"}}, "template": template}
    create(api, f"{APPS}/{where}/deployments", "shop", spec=spec)
    settle(api, path := f"{APPS}/{where}/deployments/shop", replicas)
    return path


def settle(api, path, replicas):
    return poll(lambda: api.get(path), lambda found: found["status"].get("replicas") == replicas)


def wait_until_gone(api, path):
    poll(lambda: api.get(path, fails=None), lambda _: api.last.status == 404, every=0.5)


def test_discovers_the_api(api):
    assert api.get("/version")["major"] == "1"
    api.get("/api")
    assert api.get(BATCH)["resources"]
    api.get("/apis/shoes/v1", fails=True)


def test_authenticates(api):
    assert api.post("/apis/authentication.k8s.io/v1/selfsubjectreviews", {})["status"]["userInfo"]
    api.headers["Authorization"] = "Bearer wrong"
    api.get(SPACES, fails=True)
    del api.headers["Authorization"]
    api.get(SPACES, fails=True)


def test_manages_a_config_map(api):
    maps = f"{CORE}/{space(api)}/configmaps"
    made = create(api, maps, "shop", data={"greeting": "Bienvenue à Nice", "app.ini": "[db]\npool = 5\n"})
    api.put(path := f"{maps}/shop", made | {"data": made["data"] | {"theme": "dark"}})
    assert api.get(path)["data"]["theme"] == "dark"
    api.delete(path)
    api.get(path, fails=True)


def test_refuses_a_stale_update(api):
    made = create(api, maps := f"{CORE}/{space(api)}/configmaps", "flags", data={"beta": "off"})
    create(api, maps, "flags", fails=True)
    api.put(f"{maps}/flags", made | {"data": {"beta": "on"}})
    api.put(f"{maps}/flags", made | {"data": {"beta": "half"}}, fails=True)


def test_validates(api):
    where = space(api)
    create(api, f"{CORE}/{where}/configmaps", "Not_Valid", fails=True)
    create(api, f"{SPACES}/nowhere/configmaps", "lost", fails=True)
    create(api, f"{CORE}/{where}/pods", "bare", spec={"containers": [{"name": "Web"}]}, fails=True)
    api.post(f"{CORE}/{where}/configmaps", {"metadata": {"name": "odd"}, "colour": 1}, fieldValidation="Warn")


def test_pages_a_list(api):
    maps = f"{CORE}/{space(api)}/configmaps"
    for name in ("lyon", "nice", "brest", "paris", "metz"):
        create(api, maps, name)
    page = api.get(maps, limit=2)
    while token := page["metadata"].get("continue"):
        page = api.get(maps, limit=2, **{"continue": token})
    api.get(maps, limit=2, fails=True, **{"continue": "nonsense"})


def test_selects_by_label(api):
    maps = f"{CORE}/{space(api)}/configmaps"
    for name, labels in (("a", {"tier": "web"}), ("b", {"tier": "db"}), ("c", {"tier": "cache"}), ("d", None)):
        create(api, maps, name, labels=labels)
    assert len(api.get(maps, labelSelector="tier in (web,db)")["items"]) == 2
    assert api.get(maps, labelSelector="tier!=web")["items"]
    api.get(maps, fieldSelector="data.tier=web", fails=True)
    api.delete(maps, labelSelector="tier=cache")
    assert len(api.get(maps)["items"]) == 3


def test_patches(api):
    create(api, maps := f"{CORE}/{space(api)}/configmaps", "sizes", data={"small": "1", "large": "9"})
    api.patch(path := f"{maps}/sizes", {"data": {"small": None, "medium": "5"}}, headers=MERGE)
    steps = {"Content-Type": "application/json-patch+json"}
    api.patch(path, [{"op": "replace", "path": "/data/large", "value": "12"}], headers=steps)
    api.patch(path, [{"op": "test", "path": "/data/large", "value": "9"}], headers=steps, fails=True)
    api.patch(path, {"data": {}}, fails=True)


def test_applies_on_the_server(api):
    path, kind = f"{CORE}/{space(api)}/configmaps/owned", {"Content-Type": "application/apply-patch+yaml"}
    wish = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "owned"}}
    api.patch(path, wish | {"data": {"mode": "a"}}, headers=kind, fieldManager="ci")
    api.patch(path, wish | {"data": {"mode": "b"}}, headers=kind, fieldManager="ops", fails=True)
    api.patch(path, wish | {"data": {"mode": "b"}}, headers=kind, fieldManager="ops", force="true")


def test_generates_a_name(api):
    maps, wish = f"{CORE}/{space(api)}/configmaps", {"metadata": {"generateName": "report-"}}
    api.get(f"{maps}/{api.post(maps, wish)['metadata']['name']}")
    api.get(f"{maps}/{api.post(maps, wish, dryRun='All')['metadata']['name']}", fails=True)


def test_keeps_a_secret(api):
    path, word = f"{CORE}/{space(api)}/secrets", b64encode(made_up("word").encode()).decode()
    create(api, path, "db", stringData={"user": "shop"}, data={"word": word}, immutable=True)
    assert api.get(f"{path}/db")["data"]["word"]
    api.patch(f"{path}/db", {"stringData": {"user": "root"}}, headers=MERGE, fails=True)
    create(api, path, "site", type="kubernetes.io/tls", fails=True)


def test_runs_a_pod(api):
    create(api, pods := f"{CORE}/{space(api)}/pods", "web", spec=pod())
    assert api.get(f"{pods}/web")["status"]["phase"] == "Pending"
    api.patch(f"{pods}/web/status", {"status": {"phase": "Running"}}, headers=MERGE)
    assert api.get(pods, headers={"Accept": "application/json;as=Table;v=v1;g=meta.k8s.io"})["rows"]
    api.delete(f"{pods}/web")


def test_deploys(api):
    deploy(api, where := space(api))
    assert len(api.get(f"{APPS}/{where}/replicasets")["items"]) == 1
    assert len(api.get(f"{CORE}/{where}/pods", labelSelector="app=shop")["items"]) == 2


def test_scales(api):
    path = deploy(api, space(api), 1)
    api.patch(f"{path}/scale", {"spec": {"replicas": 3}}, headers=MERGE)
    settle(api, path, 3)
    assert api.get(f"{path}/scale")["spec"]["replicas"] == 3
    api.patch(f"{path}/scale", {"spec": {"replicas": -1}}, headers=MERGE, fails=True)


def test_rolls_out(api):
    path = deploy(api, where := space(api))
    wish = {"spec": {"template": {"spec": {"containers": [{"name": "web", "image": "shop:1.5"}]}}}}
    api.patch(path, wish, headers=STRATEGIC)
    settle(api, path, 3)
    assert len(api.get(f"{APPS}/{where}/replicasets")["items"]) == 2


def test_collects_garbage(api):
    api.delete(deploy(api, where := space(api), 1))
    poll(lambda: api.get(f"{CORE}/{where}/pods"), lambda found: not found["items"])


def test_exposes_a_service(api):
    path, ports = f"{CORE}/{space(api)}/services", [{"name": "http", "port": 80, "targetPort": 8080}]
    made = create(api, path, "shop", spec={"type": "NodePort", "selector": {"app": "shop"}, "ports": ports})
    assert api.get(f"{path}/shop")["spec"]["clusterIP"]
    create(api, path, "twin", spec={"clusterIP": made["spec"]["clusterIP"], "ports": ports}, fails=True)
    api.delete(f"{path}/shop")


def test_completes_a_job(api):
    where = space(api)
    create(api, f"{BATCH}/{where}/jobs", "export", spec={"template": {"spec": pod(restartPolicy="Never")}})
    name = poll(lambda: api.get(f"{CORE}/{where}/pods")["items"], bool)[0]["metadata"]["name"]
    api.patch(f"{CORE}/{where}/pods/{name}/status", {"status": {"phase": "Succeeded"}}, headers=MERGE)
    poll(lambda: api.get(f"{BATCH}/{where}/jobs/export"), lambda job: "completionTime" in job["status"])


def test_schedules_a_cron_job(api):
    path = f"{BATCH}/{space(api)}/cronjobs"
    spec = {"jobTemplate": {"spec": {"backoffLimit": 0, "template": {"spec": pod(restartPolicy="Never")}}}}
    create(api, path, "nightly", spec=spec | {"schedule": "30 2 * * *", "timeZone": "Europe/Paris"})
    create(api, path, "never", spec=spec | {"schedule": "61 * * * *"}, fails=True)
    assert api.get(path)["items"]


def test_enforces_a_quota(api):
    where = space(api)
    create(api, f"{CORE}/{where}/resourcequotas", "small", spec={"hard": {"pods": "1", "requests.memory": "1Gi"}})
    poll(lambda: api.get(f"{CORE}/{where}/resourcequotas/small")["status"], bool)
    create(api, f"{CORE}/{where}/pods", "first", spec=pod())
    create(api, f"{CORE}/{where}/pods", "second", spec=pod(), fails=True)
    api.get(f"{CORE}/{where}/resourcequotas")


def test_grants_a_role(api):
    where, reviews = space(api), "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
    create(api, f"{CORE}/{where}/serviceaccounts", "bot")
    rule = {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "list"]}
    create(api, f"{RBAC}/{where}/roles", "reader", rules=[rule])
    binding = {"roleRef": {"kind": "Role", "name": "reader"}, "subjects": [{"kind": "ServiceAccount", "name": "bot"}]}
    create(api, f"{RBAC}/{where}/rolebindings", "bot", **binding)
    token = api.post(f"{CORE}/{where}/serviceaccounts/bot/token", {"spec": {"expirationSeconds": 600}})
    api.headers["Authorization"] = f"Bearer {token['status']['token']}"
    poll(lambda: api.get(f"{CORE}/{where}/configmaps", fails=None), lambda found: "items" in found)
    api.get(f"{CORE}/{where}/secrets", fails=True)
    wish = {"namespace": where.split("/")[1], "resource": "configmaps", "verb": "delete"}
    api.post(reviews, {"spec": {"resourceAttributes": wish}})


def test_defines_a_resource(api):
    fields = {"size": {"type": "integer", "minimum": 1}, "colour": {"type": "string", "default": "blue"}}
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    spec = {"group": "example.com", "scope": "Namespaced", "names": {"plural": "disks", "kind": "Disk"}}
    create(api, DEFINITIONS, "disks.example.com", spec=spec | {"versions": [version]})
    path, kind = f"/apis/example.com/v1/{space(api)}/disks", {"apiVersion": "example.com/v1", "kind": "Disk"}
    poll(lambda: api.get(path, fails=None), lambda _: api.last.status == 200)
    create(api, path, "archive", spec={"size": 5_000_000_000}, **kind)
    create(api, path, "empty", spec={"size": 0}, fails=True, **kind)
    assert api.get(f"{path}/archive")["spec"]["size"]


def test_waits_for_a_finalizer(api):
    maps = f"{CORE}/{space(api)}/configmaps"
    api.post(maps, {"metadata": {"name": "held", "finalizers": ["example.com/backup"]}})
    api.delete(path := f"{maps}/held")
    assert api.get(path)["metadata"]["finalizers"]
    api.patch(path, {"metadata": {"finalizers": None}}, headers=MERGE)
    api.get(path, fails=True)


def test_deletes_a_namespace(api):
    create(api, f"{(path := f'{CORE}/{space(api)}')}/configmaps", "left")
    assert api.delete(path)["status"]["phase"]
    wait_until_gone(api, path)
    api.delete(f"{SPACES}/default", fails=True)


IN, APPS_IN, BATCH_IN = (f"{version}/namespaces/{{id}}" for version in (CORE, APPS, BATCH))
MAPS, MAP, PODS = f"{IN}/configmaps", f"{IN}/configmaps/{{id}}", f"{IN}/pods"
BUGS = [
    Bug("a file loses its last newline", f"GET {MAP}", 'data["app.ini"]', apply(str.rstrip), "manages_a_config_map"),
    Bug("a stale update answers 500", f"PUT {MAP}", ":status", swap(409, 500), "refuses_a_stale"),
    Bug(
        "a duplicate's reason is Conflict",
        f"POST {MAPS}",
        "reason",
        swap("AlreadyExists", "Conflict"),
        "refuses_a_stale",
    ),
    Bug("an invalid pod's last cause is left out", f"POST {PODS}", "details.causes", without_last, "validates"),
    Bug(
        "the count of remaining items includes the page",
        f"GET {MAPS}",
        "metadata.remainingItemCount",
        apply(lambda count: count + 2),
        "pages_a_list",
    ),
    Bug(
        "a selector with != misses what has no such label",
        f"GET {MAPS}",
        "items",
        if_sent("%21%3D", without_last),
        "selects_by_label",
    ),
    Bug(
        "null in a merge patch empties a key, and does not remove it",
        f"PATCH {MAP}",
        "data",
        apply(lambda data: data | {"small": ""}),
        "test_patches",
        also=(f"PATCH {MAP} data.small",),
    ),
    Bug(
        "a forced apply leaves the field with its old manager",
        f"PATCH {MAP}",
        "metadata.managedFields[].manager",
        swap("ops", "ci"),
        "applies_on_the_server",
    ),
    Bug(
        "a secret is encoded twice",
        f"GET {IN}/secrets/{{id}}",
        "data.word",
        apply(lambda word: b64encode(word.encode()).decode()),
    ),
    Bug(
        "a container's arguments are sorted",
        f"GET {PODS}/{{id}}",
        "spec.containers[].args",
        apply(sorted),
        "runs_a_pod",
        kind="order_changed",
    ),
    Bug(
        "pods name a pod, not their replica set, as the uid of their owner",
        f"GET {PODS}",
        "items[].metadata.ownerReferences[].uid",
        lambda uid, answer: answer.body["items"][0]["metadata"]["uid"],
        "test_deploys",
    ),
    Bug("a scale has no selector", f"GET {APPS_IN}/deployments/{{id}}/scale", "status.selector", drop),
    Bug(
        "a rollout does not raise the revision",
        f"GET {APPS_IN}/deployments/{{id}}",
        'metadata.annotations["deployment.kubernetes.io/revision"]',
        swap("2", "1"),
        "rolls_out",
    ),
    Bug("a target port becomes a name", f"GET {IN}/services/{{id}}", "spec.ports[].targetPort", apply(str)),
    Bug("a job ends an hour before it starts", f"GET {BATCH_IN}/jobs/{{id}}", "status.completionTime", later(hours=-1)),
    Bug(
        "a limit of no retries becomes the default",
        f"GET {BATCH_IN}/cronjobs",
        "items[].spec.jobTemplate.spec.backoffLimit",
        swap(0, 6),
    ),
    Bug(
        "a quota counts memory in decimal units",
        f"GET {IN}/resourcequotas",
        'items[].status.used["requests.memory"]',
        sub("Mi", "M"),
    ),
    Bug(
        "a token for ten minutes lasts an hour",
        f"POST {IN}/serviceaccounts/{{id}}/token",
        "status.expirationTimestamp",
        later(minutes=50),
    ),
    Bug(
        "a review allows what the role does not",
        "POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
        "status.allowed",
        to(True),
    ),
    Bug(
        "a large integer is cut to 32 bits",
        "GET /apis/example.com/v1/namespaces/{id}/disks/{id}",
        "spec.size",
        apply(lambda size: size % 2**32),
    ),
    Bug(
        "an object that waits for its finalizer is not marked as deleted",
        f"GET {MAP}",
        "metadata.deletionTimestamp",
        drop,
        "waits_for_a_finalizer",
    ),
]
