"""Times the HTML report with 5,000 endpoints and 10,000 findings. Run it with PYTHONPATH=tests."""

import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from page_support import QUIET, large
from playwright.sync_api import sync_playwright

import flagdiff

ROUNDS = 5
DRAWN = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
ACTIONS = {
    "search": "box = document.querySelector('input'), box.value = 'field4', box.dispatchEvent(new Event('input'))",
    "endpoints tab": "document.querySelectorAll('[role=tab]')[2].click()",
    "latency tab": "document.querySelectorAll('[role=tab]')[3].click()",
}


def main():
    report, times = large(5000), {name: [] for name in ("render", "open", *ACTIONS)}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder) / "report.html"
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for _ in range(ROUNDS):
            start = time.perf_counter()
            html = flagdiff.format_report(report, "html")
            times["render"].append(1000 * (time.perf_counter() - start))
            path.write_text(html, encoding="utf-8")
            page = browser.new_page()
            page.goto(path.as_uri())
            times["open"].append(page.evaluate(DRAWN))
            for name, action in ACTIONS.items():
                timed = f"async () => {{ let box, start = performance.now(); {action}; return await {DRAWN} - start }}"
                times[name].append(page.evaluate(timed))
            page.close()
        print(f"size: {path.stat().st_size / 1e6:.1f} MB")
    for name, some in times.items():
        print(f"{name}: {median(some):.0f} ms")


if __name__ == "__main__":
    main()
