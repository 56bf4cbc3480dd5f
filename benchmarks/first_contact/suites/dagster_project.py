"""The pipelines that the Dagster suite looks at and runs."""

import dagster


@dagster.asset(group_name="shop", description="One row for each order, in € with tax", owners=["team:sales"])
def orders():
    return dagster.MaterializeResult(metadata={"rows": 1250, "average": 38.75})


@dagster.asset(group_name="shop", description="Customers who agreed to mail")
def customers():
    return dagster.MaterializeResult(metadata={"rows": 310})


@dagster.asset(group_name="reports", deps=[orders, customers], description="Revenue for each customer")
def revenue(context):
    context.log.info("Joined 1250 orders")


nightly = dagster.define_asset_job("nightly", description="Rebuilds every table", tags={"team": "sales"})
definitions = dagster.Definitions(
    assets=[orders, customers, revenue],
    jobs=[nightly],
    schedules=[dagster.ScheduleDefinition(job=nightly, cron_schedule="30 2 * * *", execution_timezone="Europe/Berlin")],
    executor=dagster.in_process_executor,
)
