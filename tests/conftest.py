import pytest

from flagdiff.pipeline.workers import all_cores


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One worker more than cores, since some tests only wait."""
    return all_cores() + 1
