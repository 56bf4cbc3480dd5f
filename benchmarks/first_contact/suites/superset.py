"""Apache Superset's REST API: 5.0 on SQLite, then 6.1 on PostgreSQL."""

import json
import secrets
import sqlite3
import subprocess
from contextlib import closing

from client import made_up
from servers import tool

V1 = "/api/v1"
PASSWORD = secrets.token_hex(12)
SETTINGS = """SECRET_KEY = "{secret}"
SQLALCHEMY_DATABASE_URI = "{database}"
PREVENT_UNSAFE_DB_CONNECTIONS = False  # The warehouse is a SQLite file.
WTF_CSRF_ENABLED = False
RATELIMIT_ENABLED = False
FAB_ADD_SECURITY_API = True
FEATURE_FLAGS = {{"EMBEDDED_SUPERSET": True}}
"""
SET_UP = """import sys, flask_migrate
from superset.app import create_app
with (app := create_app()).app_context():
    flask_migrate.upgrade()
    app.appbuilder.add_permissions(update_perms=True)
    (users := app.appbuilder.sm).sync_role_definitions()
    for name, role in ("ada", "Admin"), ("gus", "Gamma"):
        users.add_user(name, name.title(), "Léger", f"{name}@example.com", users.find_role(role), sys.argv[1])
"""
ORDERS = [
    (1, "Zoë", "north", 120.5, "2024-01-05 09:30:00"),
    (2, "Ben", "south", 80.0, "2024-01-20 17:00:00"),
    (3, "ana", "north", 19.99, "2024-02-02 00:15:00"),
    (4, "Émile", None, 240.1, "2024-02-29 23:45:00"),
    (5, "Ben", "south", None, "2024-03-11 12:00:00"),
]
REVENUE = {"expressionType": "SQL", "sqlExpression": "SUM(total)", "label": "revenue"}


def serve(host, new):
    programs = tool("superset-new" if new else "superset-old")
    with closing(sqlite3.connect(host.folder / "warehouse.db")) as warehouse, warehouse:
        warehouse.execute("CREATE TABLE orders (id INTEGER, customer TEXT, region TEXT, total REAL, placed DATETIME)")
        warehouse.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?)", ORDERS)
    database = host.postgres() if new else f"sqlite:///{host.folder}/superset.db"
    settings = host.write("settings.py", SETTINGS.format(secret=secrets.token_hex(32), database=database))
    env = {"SUPERSET_CONFIG_PATH": str(settings), "SUPERSET_HOME": str(host.folder)}
    done = subprocess.run([programs / "python", "-c", SET_UP, PASSWORD], env=env, capture_output=True, text=True)
    assert not done.returncode, done.stderr[-3000:]
    host.start(programs / "gunicorn", "--preload", "--bind", host.address, "superset.app:create_app()", **env)


def log_in(api, name="ada"):
    login = {"username": name, "password": PASSWORD, "provider": "db", "refresh": True}
    tokens = api.post(f"{V1}/security/login", login)
    api.headers["Authorization"] = f"Bearer {tokens['access_token']}"
    return tokens


def create(api, kind, **fields):
    return api.post(f"{V1}/{kind}/", fields)["id"]


def search(api, kind, fails=False, **query):
    return api.get(f"{V1}/{kind}/", q=json.dumps(query), fails=fails)


def where(column, operator, value):
    return [{"col": column, "opr": operator, "value": value}]


def warehouse(api):
    log_in(api)
    return create(api, "database", database_name=made_up("warehouse"), sqlalchemy_uri="sqlite:///warehouse.db")


def orders(api):
    view = {"table_name": made_up("orders"), "sql": "SELECT * FROM orders"}
    return create(api, "dataset", database=warehouse(api), schema="main", **view)


def chart(api, dataset, **fields):
    fields |= {"viz_type": "pie", "params": json.dumps({"groupby": ["region"], "metric": "count"})}
    name = made_up("Orders by region")
    return create(api, "chart", slice_name=name, datasource_id=dataset, datasource_type="table", **fields)


def ask(api, dataset, fails=False, **query):
    asked = {"datasource": {"id": dataset, "type": "table"}, "queries": [query]}
    return api.post(f"{V1}/chart/data", asked, fails=fails)


def test_logs_in(api):
    api.get("/health")
    api.get(f"{V1}/database/", fails=True)
    api.post(f"{V1}/security/login", {"username": "ada", "password": "wrong", "provider": "db"}, fails=True)
    renewal = {"Authorization": f"Bearer {log_in(api)['refresh_token']}"}
    assert api.post(f"{V1}/security/refresh", headers=renewal)["access_token"]


def test_manages_a_database(api):
    path = f"{V1}/database/{warehouse(api)}"
    name = api.get(path)["result"]["database_name"]
    api.post(f"{V1}/database/", {"database_name": name, "sqlalchemy_uri": "sqlite:///warehouse.db"}, fails=True)
    api.put(path, {"cache_timeout": 600, "allow_ctas": True})
    search(api, "database", filters=where("database_name", "eq", name))
    api.delete(path)
    api.get(path, fails=True)


def test_browses_a_database(api):
    path = f"{V1}/database/{warehouse(api)}"
    assert api.get(f"{path}/schemas/")["result"] == ["main"]
    api.get(f"{path}/tables/", q="(schema_name:main)")
    api.get(f"{path}/table_metadata/", name="orders", schema="main")


def test_manages_a_dataset(api):
    path = f"{V1}/dataset/{orders(api)}"
    metric = {"metric_name": "revenue", "expression": "SUM(total)", "d3format": ",.2f"}
    api.put(path, {"description": "Commandes passées", "metrics": [metric]})
    assert len(api.get(path)["result"]["columns"]) == 5
    api.delete(path)
    api.get(path, fails=True)


def test_validates_a_dataset(api):
    table = {"database": warehouse(api), "schema": "main", "table_name": "orders"}
    api.post(f"{V1}/dataset/", table | {"table_name": "refunds"}, fails=True)
    api.post(f"{V1}/dataset/", {"table_name": ""}, fails=True)
    create(api, "dataset", **table)
    api.post(f"{V1}/dataset/", table, fails=True)
    api.delete(f"{V1}/database/{table['database']}", fails=True)


def test_manages_a_chart(api):
    path = f"{V1}/chart/{chart(api, dataset := orders(api))}"
    api.put(path, {"description": "For the weekly review", "cache_timeout": 60})
    api.get(path)
    search(api, "chart", filters=where("datasource_id", "eq", dataset))
    api.delete(path)
    api.put(path, {"description": "Gone"}, fails=True)


def test_sums_by_region(api):
    dataset = orders(api)
    answer = ask(api, dataset, columns=["region"], metrics=[REVENUE, "count"], orderby=[[REVENUE, False]])
    assert answer["result"][0]["rowcount"] == 3
    ask(api, dataset, columns=["region"], metrics=["profit"], fails=True)


def test_filters_rows(api):
    dataset = orders(api)
    northern = [{"col": "region", "op": "IN", "val": ["north"]}]
    ask(api, dataset, columns=["id", "customer", "placed"], filters=northern, orderby=[["id", True]])
    ask(api, dataset, metrics=["count"], granularity="placed", time_range="2024-02-01 : 2024-03-01")
    api.get(f"{V1}/datasource/table/{dataset}/column/region/values/")


def test_manages_a_dashboard(api):
    log_in(api)
    path = f"{V1}/dashboard/{create(api, 'dashboard', dashboard_title='Ventes', slug=(slug := made_up('sales')))}"
    api.post(f"{V1}/dashboard/", {"dashboard_title": "Again", "slug": slug}, fails=True)
    api.put(path, {"published": True, "json_metadata": json.dumps({"refresh_frequency": 300})})
    api.put(path, {"json_metadata": "{"}, fails=True)
    assert api.get(f"{V1}/dashboard/{slug}")["result"]["published"]
    api.delete(path)
    api.get(path, fails=True)


def test_puts_a_chart_on_a_dashboard(api):
    dataset = orders(api)
    board = create(api, "dashboard", dashboard_title=made_up("Weekly review"))
    chart(api, dataset, dashboards=[board])
    assert len(api.get(f"{V1}/dashboard/{board}/charts")["result"]) == 1
    api.get(f"{V1}/dataset/{dataset}/related_objects")


def test_pages_through_dashboards(api):
    log_in(api)
    team = made_up("team")
    for title in ("Sales", "churn", "Équipe", "Budget"):
        create(api, "dashboard", dashboard_title=f"{team} {title}")
    query = {"filters": where("dashboard_title", "sw", team), "order_column": "dashboard_title", "page_size": 3}
    for page in (0, 1):
        assert search(api, "dashboard", page=page, order_direction="asc", **query)["count"] == 4
    search(api, "dashboard", filters=where("shoe_size", "eq", 42), fails=True)


def test_shares_a_dashboard(api):
    log_in(api)
    path = f"{V1}/dashboard/{(board := create(api, 'dashboard', dashboard_title=made_up('Board')))}"
    api.post(f"{path}/favorites/")
    api.get(f"{V1}/dashboard/favorite_status/", q=f"!({board})")
    link = api.post(f"{path}/permalink", {"urlParams": [["region", "north"]]})
    api.get(f"{V1}/dashboard/permalink/{link['key']}")
    api.post(f"{path}/embedded", {"allowed_domains": ["intranet.example.com"]})
    api.get(f"{path}/embedded")


def test_runs_sql(api):
    database = warehouse(api)
    query = {"database_id": database, "schema": "main", "runAsync": False}
    sql = "SELECT customer, SUM(total) AS spent FROM orders GROUP BY customer ORDER BY spent DESC"
    done = api.post(f"{V1}/sqllab/execute/", query | {"sql": sql, "queryLimit": 3})
    api.get(f"{V1}/query/{done['query_id']}")
    api.post(f"{V1}/sqllab/execute/", query | {"sql": "SELECT margin FROM orders"}, fails=True)
    api.post(f"{V1}/sqllab/execute/", query | {"sql": "DELETE FROM orders"}, fails=True)


def test_saves_a_query(api):
    fields = {"db_id": warehouse(api), "schema": "main", "sql": "SELECT * FROM orders WHERE total > 100"}
    path = f"{V1}/saved_query/{create(api, 'saved_query', label=made_up('Large orders'), **fields)}"
    api.put(path, {"description": "Above 100 €"})
    api.get(path)
    api.delete(path)


def test_annotates_a_period(api):
    log_in(api)
    layer = f"annotation_layer/{create(api, 'annotation_layer', name=made_up('campaigns'), descr='Marketing')}"
    period = {"start_dttm": "2024-02-01T00:00:00", "end_dttm": "2024-02-14T23:59:59"}
    note = create(api, f"{layer}/annotation", short_descr="Winter sale", **period)
    backwards = period | {"short_descr": "Backwards", "end_dttm": "2024-01-01T00:00:00"}
    api.post(f"{V1}/{layer}/annotation/", backwards, fails=True)
    search(api, f"{layer}/annotation")
    api.delete(f"{V1}/{layer}", fails=True)
    api.delete(f"{V1}/{layer}/annotation/{note}")
    api.delete(f"{V1}/{layer}")


def test_manages_a_user(api):
    log_in(api)
    role = create(api, "security/roles", name=made_up("analysts"))
    person = {"username": (name := made_up("analyst")), "first_name": "Zoë", "last_name": "Roy", "active": True}
    user = create(api, "security/users", email=f"{name}@example.com", password=PASSWORD, roles=[role], **person)
    api.put(path := f"{V1}/security/users/{user}", {"active": False})
    api.get(path)
    api.post(f"{V1}/security/login", {"username": name, "password": PASSWORD, "provider": "db"}, fails=True)


def test_keeps_a_viewer_out(api):
    dataset = orders(api)
    log_in(api, "gus")
    assert search(api, "dataset")["count"] == 0
    api.get(f"{V1}/dataset/{dataset}", fails=True)
    api.delete(f"{V1}/dataset/{dataset}", fails=True)
    ask(api, dataset, metrics=["count"], fails=True)
