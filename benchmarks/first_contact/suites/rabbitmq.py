"""RabbitMQ's management API: 3.12 on Mnesia, then 4.2 on Khepri."""

import json
import secrets
from base64 import b64encode

from client import made_up, poll
from servers import free_port, tool

ADMIN = "operator", secrets.token_hex(12)
SETTINGS = """listeners.tcp.1 = 127.0.0.1:{amqp}
management.tcp.ip = 127.0.0.1
management.tcp.port = {port}
default_user = {0}
default_pass = {1}
collect_statistics_interval = 500
"""


def serve(host, new):
    programs, names = tool("rabbitmq-new" if new else "rabbitmq-old"), free_port()
    host.start(programs / "epmd", "-address", "127.0.0.1", "-port", names, port=names)
    env = {
        "RABBITMQ_CONFIG_FILE": host.write("rabbitmq.conf", SETTINGS.format(*ADMIN, amqp=free_port(), port=host.port)),
        "RABBITMQ_ENABLED_PLUGINS_FILE": host.write("plugins", "[rabbitmq_management]."),
        "RABBITMQ_MNESIA_BASE": host.folder / "data",
        "RABBITMQ_LOG_BASE": host.folder / "logs",
        "RABBITMQ_NODENAME": "rabbit@localhost",
        "RABBITMQ_DIST_PORT": free_port(),
        "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-kernel inet_dist_use_interface {127,0,0,1}",
        "ERL_EPMD_ADDRESS": "127.0.0.1",
        "ERL_EPMD_PORT": names,
    }
    host.start(programs / "rabbitmq-server", **{name: str(value) for name, value in env.items()})
    poll((host.folder / "rabbitmq-server.log").read_text, lambda log: "completed with" in log)


def basic(name, password):
    return {"Authorization": "Basic " + b64encode(f"{name}:{password}".encode()).decode()}


def vhost(api, **options):
    """Creates a virtual host as the administrator, and returns its name."""
    api.headers.update(basic(*ADMIN))
    api.put(f"/api/vhosts/{(name := made_up('shop'))}", options)
    return name


def user(api, tags):
    name, password = made_up("app"), secrets.token_urlsafe(12)
    api.put(f"/api/users/{name}", {"password": password, "tags": tags})
    return name, basic(name, password)


def queue(api, shop, name, **arguments):
    api.put(path := f"/api/queues/{shop}/{name}", {"durable": True, "arguments": arguments})
    return path


def publish(api, shop, key, payload, exchange="amq.default", **properties):
    message = {"routing_key": key, "payload": payload, "payload_encoding": "string", "properties": properties}
    return api.post(f"/api/exchanges/{shop}/{exchange}/publish", message)["routed"]


def take(api, path, ackmode="ack_requeue_false", **options):
    return api.post(f"{path}/get", {"count": 5, "ackmode": ackmode, "encoding": "auto", **options})


def test_logs_in(api):
    api.get("/api/whoami", fails=True)
    api.get("/api/whoami", headers=basic(ADMIN[0], "wrong"), fails=True)
    assert api.get("/api/whoami", headers=basic(*ADMIN))["name"] == ADMIN[0]


def test_is_healthy(api):
    api.headers.update(basic(*ADMIN))
    api.get("/api/overview", columns="rabbitmq_version,cluster_name,node,exchange_types")
    api.get("/api/health/checks/alarms")
    api.get("/api/health/checks/virtual-hosts")
    api.get("/api/health/checks/protocol-listener/mqtt", fails=True)


def test_manages_a_virtual_host(api):
    path = f"/api/vhosts/{vhost(api, description='Boutique de Zoë', tags='production,eu')}"
    api.get(path)
    api.put(path, {"description": "Closed", "tags": "archive"})
    api.get(path)
    api.delete(path)
    api.get(path, fails=True)


def test_manages_a_user(api):
    api.headers.update(basic(*ADMIN))
    name, login = user(api, "monitoring,management")
    api.get(path := f"/api/users/{name}")
    api.get("/api/whoami", headers=login)
    api.put(path, {"password": secrets.token_urlsafe(12), "tags": "management"})
    api.get("/api/whoami", headers=login, fails=True)
    api.put(f"/api/users/{made_up('app')}", {"password": secrets.token_urlsafe(12)}, fails=True)
    api.delete(path)
    api.get(path, fails=True)


def test_grants_permissions(api):
    shop = vhost(api)
    name, login = user(api, "management")
    api.get(f"/api/queues/{shop}", headers=login, fails=True)
    api.put(grant := f"/api/permissions/{shop}/{name}", {"configure": "^app\\.", "write": ".*", "read": ".*"})
    api.put(f"/api/queues/{shop}/app.jobs", {"durable": True}, headers=login)
    api.put(f"/api/queues/{shop}/orders", {"durable": True}, headers=login, fails=True)
    api.get(f"/api/users/{name}/permissions")
    api.get("/api/users", headers=login, fails=True)
    api.put(grant, {"configure": "(", "write": "", "read": ""}, fails=True)
    api.delete(grant)


def test_grants_topic_permissions(api):
    shop = vhost(api)
    name, _ = user(api, "")
    api.put(f"/api/topic-permissions/{shop}/{name}", {"exchange": "amq.topic", "write": "^eu\\.", "read": ".*"})
    api.get(f"/api/vhosts/{shop}/topic-permissions")


def test_manages_an_exchange(api):
    shop = vhost(api)
    api.put(path := f"/api/exchanges/{shop}/events", {"type": "topic", "durable": True})
    api.get(path, disable_stats="true")
    api.put(path, {"type": "fanout", "durable": True}, fails=True)
    api.put(f"/api/exchanges/{shop}/odd", {"type": "round-robin"}, fails=True)
    api.get(f"/api/exchanges/{shop}", disable_stats="true")
    api.delete(path)
    api.delete(path, fails=True)


def test_manages_a_queue(api):
    path = queue(api, vhost(api), "orders", **{"x-message-ttl": 60000, "x-max-length": 1000})
    poll(lambda: api.get(path), lambda found: "messages" in found and "consumers" in found, every=0.5)
    api.put(path, {"durable": True, "arguments": {"x-message-ttl": 5}}, fails=True)
    api.delete(path)
    api.get(path, fails=True)


def test_validates_a_queue(api):
    shop = vhost(api)
    api.put(f"/api/queues/{shop}/amq.mine", {"durable": True}, fails=True)
    api.put(f"/api/queues/{shop}/orders", {"durable": True, "arguments": {"x-message-ttl": "long"}}, fails=True)
    api.put(f"/api/queues/{shop}/orders", data="{", headers={"Content-Type": "application/json"}, fails=True)
    api.put("/api/queues/nowhere/orders", {"durable": True}, fails=True)


def test_declares_a_quorum_queue(api):
    path = queue(api, shop := vhost(api), "payments", **{"x-queue-type": "quorum"})
    assert publish(api, shop, "payments", "42.50 EUR", delivery_mode=2)
    take(api, path)
    api.get(path, disable_stats="true")


def test_pages_through_queues(api):
    shop = vhost(api)
    for name in ("orders", "emails", "orders.retry", "Invoices"):
        queue(api, shop, name)
    listed = {"page_size": 3, "columns": "name,durable,type", "sort": "name"}
    api.get(f"/api/queues/{shop}", page=1, **listed)
    api.get(f"/api/queues/{shop}", page=2, **listed)
    api.get(f"/api/queues/{shop}", page=1, name="^orders", use_regex="true", **listed)
    api.get(f"/api/queues/{shop}", page=9, fails=True, **listed)


def test_binds_a_queue(api):
    path = queue(api, shop := vhost(api), "orders")
    bindings = f"/api/bindings/{shop}/e/amq.topic/q/orders"
    for key in ("order.created", "order.*.failed", "cart.#"):
        api.post(bindings, {"routing_key": key})
    api.get(f"{path}/bindings")
    api.delete(f"{bindings}/order.created")
    api.get(bindings)
    api.post(f"/api/bindings/{shop}/e/amq.topic/q/unknown", {"routing_key": "a"}, fails=True)


def test_routes_by_headers(api):
    path = queue(api, shop := vhost(api), "reports")
    api.post(f"/api/bindings/{shop}/e/amq.headers/q/reports", {"arguments": {"x-match": "all", "format": "pdf"}})
    api.get(f"/api/exchanges/{shop}/amq.headers/bindings/source")
    assert publish(api, shop, "", "Q3", "amq.headers", headers={"format": "pdf", "pages": 12})
    assert not publish(api, shop, "", "Q4", "amq.headers", headers={"format": "csv"})
    take(api, path)


def test_delivers_messages(api):
    path = queue(api, shop := vhost(api), "orders")
    order = json.dumps({"item": "Thé vert", "count": 2}, ensure_ascii=False)
    publish(api, shop, "orders", order, content_type="application/json", message_id=made_up("order"))
    publish(api, shop, "orders", "second", priority=3)
    take(api, path, "ack_requeue_true", truncate=8)
    assert len(take(api, path)) == 2
    assert take(api, path) == []


def test_dead_letters_a_message(api):
    dead = queue(api, shop := vhost(api), "dead")
    path = queue(api, shop, "orders", **{"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"})
    publish(api, shop, "orders", "poison")
    take(api, path, "reject_requeue_false")
    poll(lambda: api.get(dead, columns="name,messages"), lambda found: found.get("messages"), every=0.5)
    take(api, dead)


def test_purges_a_queue(api):
    path = queue(api, shop := vhost(api), "emails")
    publish(api, shop, "emails", "Welcome")
    api.delete(path, fails=True, **{"if-empty": "true"})
    api.delete(f"{path}/contents")
    assert take(api, path) == []


def test_applies_a_policy(api):
    path = queue(api, shop := vhost(api), "logs.web")
    rule = {"pattern": "^logs\\.", "apply-to": "queues", "priority": 1, "definition": {"max-length": 500}}
    api.put(policy := f"/api/policies/{shop}/short", rule)
    api.get(f"/api/policies/{shop}")
    columns = "name,policy,effective_policy_definition"
    poll(lambda: api.get(path, columns=columns), lambda found: found.get("policy"), every=0.5)
    api.put(policy, rule | {"definition": {"colour": "red"}}, fails=True)
    api.delete(policy)


def test_limits_a_virtual_host(api):
    api.put(f"/api/vhost-limits/{(shop := vhost(api))}/max-queues", {"value": 1})
    api.get(f"/api/vhost-limits/{shop}")
    queue(api, shop, "first")
    api.put(f"/api/queues/{shop}/second", {"durable": True}, fails=True)


def test_keeps_a_global_parameter(api):
    api.headers.update(basic(*ADMIN))
    api.put(path := "/api/global-parameters/maintenance", {"value": {"day": "Sunday", "hours": [2, 3]}})
    api.get(path)
    api.delete(path)
    api.get(path, fails=True)


def test_copies_definitions(api):
    queue(api, shop := vhost(api), "orders", **{"x-max-length": 10})
    api.put(f"/api/exchanges/{shop}/events", {"type": "fanout", "durable": True})
    api.post(f"/api/bindings/{shop}/e/events/q/orders", {})
    exported = api.get(f"/api/definitions/{shop}")
    api.post(
        f"/api/definitions/{(copy := vhost(api))}", {key: exported[key] for key in ("queues", "exchanges", "bindings")}
    )
    api.get(f"/api/bindings/{copy}")
