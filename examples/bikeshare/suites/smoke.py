"""A suite that needs only Python. A header tells the proxy which test is calling."""

import json
import os
import unittest
from urllib.request import Request, urlopen

BASE_URL = os.environ.get("FLAGDIFF_URL", "http://127.0.0.1:4310")


class Smoke(unittest.TestCase):
    def setUp(self):
        self.headers = {"Content-Type": "application/json", "Flagdiff-Test": self.id().rpartition(".")[2]}

    def call(self, path, **body):
        with urlopen(Request(BASE_URL + path, json.dumps(body).encode() if body else None, self.headers)) as response:
            return json.load(response)

    def log_in(self):
        token = self.call("/api/login", email="mara@example.com", password="pedal-power")["token"]
        self.headers["Authorization"] = f"Bearer {token}"

    def test_lists_stations_and_plans(self):
        self.assertEqual(len(self.call("/api/stations")["stations"]), 3)
        self.assertEqual(len(self.call("/api/plans")["plans"]), 3)

    def test_buys_a_week_pass(self):
        self.log_in()
        self.assertEqual(self.call("/api/passes", plan="week")["price"], self.call("/api/plans/week")["price"])

    def test_takes_a_ride(self):
        self.log_in()
        ride = self.call("/api/rides", station="canal-street")["id"]
        self.assertEqual(self.call(f"/api/rides/{ride}")["status"], "riding")
        self.assertGreater(self.call(f"/api/rides/{ride}/end", station="west-park", minutes=23)["total"], 0)


if __name__ == "__main__":
    unittest.main()
