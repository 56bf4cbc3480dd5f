import gc

import pytest

from flagdiff.pipeline.workers import all_cores


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One worker more than cores, since some tests only wait."""
    return all_cores() + 1


def pytest_collection_finish():
    """What was collected lives to the end, so the garbage collector need not search it again and again."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)
