import pytest
from fake_github import FakeGitHub
from fake_runner import Job


@pytest.fixture
def github():
    fake = FakeGitHub()
    yield fake
    fake.close()


@pytest.fixture
def job(github, tmp_path):
    return Job(github, tmp_path)
