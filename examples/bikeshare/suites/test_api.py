"""A pytest suite. flagdiff's plugin tells the proxy which test is calling."""

import os

import pytest
import requests

BASE_URL = os.environ.get("FLAGDIFF_URL", "http://127.0.0.1:4310")


@pytest.fixture(scope="session")
def rider():
    with requests.Session() as session:
        login = session.post(f"{BASE_URL}/api/login", json={"email": "mara@example.com", "password": "pedal-power"})
        session.headers["Authorization"] = f"Bearer {login.json()['token']}"
        yield session


@pytest.mark.parametrize("plan", ["day", "week"])
def test_buys_a_pass(rider, plan):
    assert rider.post(f"{BASE_URL}/api/passes", json={"plan": plan}).status_code == 201


def test_takes_a_ride(rider):
    ride = rider.post(f"{BASE_URL}/api/rides", json={"station": "canal-street"}).json()
    receipt = rider.post(f"{BASE_URL}/api/rides/{ride['id']}/end", json={"station": "west-park", "minutes": 23})
    assert receipt.json()["rideId"] == ride["id"]
