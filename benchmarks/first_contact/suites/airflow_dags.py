"""The DAGs that the Airflow suite runs."""

from airflow.sdk import Asset, Param, dag, task

ORDERS = Asset("orders")


@dag(
    schedule=None,
    tags=["sales", "daily"],
    description="Résumé des ventes",
    params={"limit": Param(10, minimum=1, type="integer")},
)
def sales():
    @task(outlets=[ORDERS], retries=2)
    def extract():
        return {"rows": 3, "total": 41.5}

    @task
    def report(summary):
        return f"{summary['rows']} orders"

    report(extract())


@dag(schedule=None, tags=["ops"])
def cleanup():
    @task
    def sweep():
        raise OSError("disk is full")

    sweep()


@dag(schedule="30 2 * * *", tags=["ops", "daily"])
def backup():
    @task
    def dump():
        pass

    dump()


sales()
cleanup()
backup()
