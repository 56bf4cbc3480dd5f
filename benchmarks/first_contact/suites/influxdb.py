"""InfluxDB 1, a database of time series, with planted bugs."""

import secrets
import time

from bugs import Bug, drop, if_sent, later, reverse, sub, swap, to, without_last
from client import made_up, poll
from servers import free_port, tool

PASSWORD = secrets.token_hex(12)
CONFIG = """reporting-enabled = false
bind-address = "127.0.0.1:{backup}"
[meta]
dir = "meta"
[data]
dir = "data"
wal-dir = "wal"
[monitor]
store-enabled = false
[http]
bind-address = "{address}"
auth-enabled = true
"""
START = 1709283600  # 1 March 2024, 09:00 UTC
MORNING = "time >= '2024-03-01T09:00:00Z' AND time < '2024-03-01T10:00:00Z'"
READINGS = [("Lyon", 0, 11.5), ("Lyon", 10, 12.25), ("Lyon", 40, 14.75), ("Nice", 5, 17.5), ("Nice", 45, 19.125)]


def serve(host, new):
    config = host.write("influxdb.conf", CONFIG.format(backup=free_port(), address=host.address))
    host.start(tool("influxdb") / "influxd", "run", "-config", config)


def run(api, statement, **options):
    return api.post("/query", data={"q": statement}, db=getattr(api, "db", None), **options)


def ask(api, statement, **options):
    return api.get("/query", q=statement, db=getattr(api, "db", None), **options)


def rows(api, statement, **options):
    (result,) = ask(api, statement, **options)["results"]
    assert "error" not in result, result
    return [row for series in result.get("series", []) for row in series.get("values", [])]


def write(api, *lines, **options):
    return api.post("/write", data="\n".join(lines).encode(), **{"db": api.db, "precision": "s"} | options)


def log_in(api, name="ada", password=PASSWORD):
    api.session.auth = name, password


def database(api):
    log_in(api)
    run(api, f'CREATE DATABASE "{(name := made_up("metrics"))}"')
    api.db = name


def weather(api):
    database(api)
    write(api, *(f"weather,city={city} temp={temp},wind={at}i {START + at * 60}" for city, at, temp in READINGS))


def test_sets_up_an_admin(api):
    api.get("/ping")
    ask(api, "SHOW DATABASES", fails=True)
    run(api, f"CREATE USER ada WITH PASSWORD '{PASSWORD}' WITH ALL PRIVILEGES")
    log_in(api, password="wrong")
    ask(api, "SHOW DATABASES", fails=True)
    log_in(api)
    assert rows(api, "SHOW USERS")


def test_manages_databases(api):
    log_in(api)
    run(api, "CREATE DATABASE shop; CREATE DATABASE depot WITH DURATION 30d")
    assert len(rows(api, "SHOW DATABASES")) == 2
    run(api, "DROP DATABASE depot")
    rows(api, "SHOW DATABASES")


def test_keeps_field_types(api):
    database(api)
    write(api, f'orders,shop=Orléans total=19.99,items=3i,paid=true,note="Say \\"hi\\"",ref=9007199254740993i {START}')
    assert len(rows(api, "SELECT * FROM orders")) == 1
    assert len(rows(api, "SHOW FIELD KEYS")) == 5


def test_stamps_a_point(api):
    database(api)
    write(api, "logins,user=zoe count=1i", precision="ms")
    assert rows(api, "SELECT * FROM logins WHERE time > now() - 1m")


def test_validates_a_write(api):
    weather(api)
    write(api, "weather temp=", fails=True)
    write(api, f'weather temp="warm" {START}', f"weather temp=9 {START}", fails=True)
    write(api, "weather temp=1", db="missing", fails=True)
    write(api, "weather temp=1", db=None, fails=True)
    assert rows(api, "SELECT count(temp) FROM weather")


def test_validates_a_query(api):
    weather(api)
    ask(api, "SELECT FROM weather", fails=True)
    ask(api, "SELECT mean(temp), wind FROM weather")
    assert not rows(api, "SELECT * FROM nothing")
    api.get("/query", fails=True)


def test_overwrites_a_point(api):
    database(api)
    write(api, f"stock,item=tea count=5i,price=3.5 {START}")
    write(api, f"stock,item=tea count=4i {START}")
    assert len(rows(api, "SELECT count, price FROM stock")) == 1


def test_filters_points(api):
    weather(api)
    assert len(rows(api, "SELECT temp FROM weather WHERE city = $city", params='{"city": "Nice"}')) == 2
    rows(api, "SELECT temp, city FROM weather WHERE temp > 12 AND city =~ /^L/")
    rows(api, "SELECT temp FROM weather WHERE time >= '2024-03-01T09:05:00Z' AND time <= '2024-03-01T09:40:00Z'")


def test_pages_through_points(api):
    weather(api)
    for offset in (0, 2, 4):
        assert rows(api, f"SELECT temp FROM weather LIMIT 2 OFFSET {offset}")
    rows(api, "SELECT temp FROM weather ORDER BY time DESC LIMIT 3")
    rows(api, "SELECT temp FROM weather GROUP BY city SLIMIT 1 SOFFSET 1")


def test_aggregates(api):
    weather(api)
    assert len(rows(api, "SELECT mean(temp), stddev(temp), sum(wind) FROM weather GROUP BY city")) == 2
    rows(api, "SELECT percentile(temp, 90) FROM weather")
    rows(api, "SELECT top(temp, city, 2) FROM weather")


def test_fills_gaps(api):
    weather(api)
    for fill in ("null", "previous", "none"):
        assert rows(api, f"SELECT max(temp) FROM weather WHERE {MORNING} GROUP BY time(15m) fill({fill})")


def test_computes_rates(api):
    weather(api)
    assert rows(api, "SELECT derivative(temp, 1h) FROM weather WHERE city = 'Lyon'")
    rows(api, "SELECT temp * 1.8 + 32 AS fahrenheit FROM weather")
    rows(api, "SELECT max(average) FROM (SELECT mean(temp) AS average FROM weather GROUP BY city)")


def test_spells_times(api):
    weather(api)
    assert rows(api, "SELECT first(temp) FROM weather", epoch="ms")
    rows(api, "SELECT last(temp) FROM weather tz('Europe/Paris')")
    write(api, f"ticks price=1.5 {START}123456789", precision="ns")
    rows(api, "SELECT price FROM ticks")


def test_exports_csv(api):
    weather(api)
    assert "Lyon" in ask(api, "SELECT * FROM weather", headers={"Accept": "application/csv"})


def test_runs_several_statements(api):
    weather(api)
    answer = ask(api, "SELECT min(temp) FROM weather; SELECT * FROM nothing; SHOW MEASUREMENTS")
    assert len(answer["results"]) == 3


def test_explores_the_schema(api):
    weather(api)
    write(api, rf"air\ quality,city=Le\ Mans,sensor=a1 pm10=21 {START}")
    assert len(rows(api, "SHOW MEASUREMENTS")) == 2
    rows(api, "SHOW SERIES")
    rows(api, "SHOW TAG KEYS")
    rows(api, "SHOW TAG VALUES WITH KEY = city")
    rows(api, "SHOW SERIES EXACT CARDINALITY")


def test_deletes_points(api):
    weather(api)
    run(api, "DELETE FROM weather WHERE time < '2024-03-01T09:07:00Z'")
    assert rows(api, "SELECT count(temp) FROM weather")
    run(api, "DROP SERIES WHERE city = 'Nice'")
    rows(api, "SHOW SERIES")
    run(api, "DROP MEASUREMENT weather")
    assert not rows(api, "SHOW MEASUREMENTS")


def test_manages_retention(api):
    database(api)
    run(api, f'CREATE RETENTION POLICY week ON "{api.db}" DURATION 7d REPLICATION 1')
    run(api, f'CREATE RETENTION POLICY blink ON "{api.db}" DURATION 1s REPLICATION 1')
    run(api, f'ALTER RETENTION POLICY week ON "{api.db}" DURATION 14d DEFAULT')
    assert len(rows(api, "SHOW RETENTION POLICIES")) == 2
    write(api, f"weather temp=1 {START}", rp="week", fails=True)
    run(api, f'DROP RETENTION POLICY week ON "{api.db}"')


def test_downsamples(api):
    weather(api)
    run(api, f"SELECT mean(temp) INTO hourly FROM weather WHERE {MORNING} GROUP BY time(1h), city")
    assert len(rows(api, "SELECT * FROM hourly GROUP BY *")) == 2


def test_runs_a_continuous_query(api):
    database(api)
    select = "SELECT sum(hits) INTO totals FROM visits GROUP BY time(1s)"
    run(api, f'CREATE CONTINUOUS QUERY tally ON "{api.db}" RESAMPLE FOR 10s BEGIN {select} END')
    write(api, f"visits hits=7i {int(time.time())}")
    assert poll(lambda: rows(api, "SELECT sum FROM totals"), bool)[0][1] == 7
    assert rows(api, "SHOW CONTINUOUS QUERIES")
    run(api, f'DROP CONTINUOUS QUERY tally ON "{api.db}"')


def test_grants_access(api):
    weather(api)
    run(api, f"CREATE USER zoe WITH PASSWORD '{PASSWORD}'; GRANT READ ON \"{api.db}\" TO zoe")
    assert rows(api, "SHOW GRANTS FOR zoe")
    rows(api, "SHOW USERS")
    log_in(api, "zoe")
    assert rows(api, "SELECT last(temp) FROM weather")
    write(api, "weather temp=1", fails=True)
    run(api, "DROP MEASUREMENT weather", fails=True)


def test_changes_a_password(api):
    log_in(api)
    run(api, f"CREATE USER marc WITH PASSWORD '{PASSWORD}'")
    run(api, f"SET PASSWORD FOR marc = '{secrets.token_hex(12)}'")
    log_in(api, "marc")
    ask(api, "SHOW DATABASES", fails=True)
    log_in(api)
    run(api, "DROP USER marc")
    assert "error" in run(api, "DROP USER marc")["results"][0]


def test_shows_its_workings(api):
    weather(api)
    assert rows(api, "SHOW SHARD GROUPS")
    rows(api, "SHOW QUERIES")
    rows(api, "SHOW STATS FOR 'httpd'")
    rows(api, "EXPLAIN SELECT mean(temp) FROM weather")


def rounded(value, answer):
    return round(value, 6) if isinstance(value, float) else value


ASK, WRITE, SERIES = "GET /query", "POST /write", "results[].series"
ROWS = f"{SERIES}[].values"
CELL = f"{ROWS}[][]"
BUGS = [
    Bug("a dropped database is still listed", ASK, ROWS, swap([["shop"]], [["shop"], ["depot"]]), "manages_databases"),
    Bug("a large integer loses its last digit", ASK, CELL, swap(2**53 + 1, 2**53), "keeps_field_types"),
    Bug("a point is stamped in local time", ASK, CELL, later(hours=2), "stamps_a_point"),
    Bug("a write to a missing database answers 500", WRITE, ":status", swap(404, 500)),
    Bug("a partial write counts no dropped point", WRITE, "error", sub("dropped=1", "dropped=0"), "validates_a_write"),
    Bug("a syntax error points one place early", ASK, "error", sub("char 8", "char 7"), "validates_a_query"),
    Bug("overwriting a field clears the other", ASK, CELL, swap(3.5, None), "overwrites_a_point"),
    Bug("the end of a time range is left out", ASK, ROWS, if_sent("%3C%3D", without_last), "filters_points"),
    Bug(
        "the newest points come oldest first",
        ASK,
        ROWS,
        if_sent("DESC", reverse),
        "pages_through",
        kind="order_changed",
    ),
    Bug("means and deviations keep six decimals", ASK, CELL, rounded, "aggregates"),
    Bug("a gap is filled with zero", ASK, CELL, swap(None, 0), "fills_gaps"),
    Bug("a column's alias is ignored", ASK, f"{SERIES}[].columns[]", swap("fahrenheit", "temp"), "computes_rates"),
    Bug("nanoseconds are cut to microseconds", ASK, CELL, sub(r"(\.\d{6})\d{3}Z", r"\1Z"), "spells_times"),
    Bug("CSV is labelled as plain text", ASK, ":header.content-type", sub("text/csv", "text/plain"), "exports_csv"),
    Bug("every statement has the id 0", ASK, "results[].statement_id", to(0), "runs_several"),
    Bug("a series key loses its escapes", ASK, CELL, sub(r"\\ ", " "), "explores_the_schema"),
    Bug("a new duration is not kept", ASK, CELL, swap("336h0m0s", "168h0m0s"), "manages_retention"),
    Bug("downsampled series lose their tags", ASK, f"{SERIES}[].tags", drop, "downsamples"),
    Bug("a continuous query loses its resampling", ASK, CELL, sub("RESAMPLE FOR 10s ", ""), "runs_a_continuous"),
    Bug("a reader is shown with all privileges", ASK, CELL, swap("READ", "ALL PRIVILEGES"), "grants_access"),
    Bug("dropping a missing user tells no error", "POST /query", "results[].error", to(""), "changes_a_password"),
]
