"""The report's main path in the system's Firefox. Playwright drives only its own build, so this speaks Marionette."""

import json
import shutil
import socket
import subprocess
import time

import pytest
from page_support import TABS, example

import flagdiff

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PREFERENCES = {
    "marionette.port": 0,  # a free one
    "network.dns.disabled": True,  # no call home
    "dom.ipc.processPrelaunch.enabled": False,  # no processes in reserve
}
CONTROL = "\ue009"


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._read()
        self.ask("NewSession", timeouts={"implicit": 30_000})

    def _read(self):
        size = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(size)))

    def ask(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        assert error is None, error
        return (result or {}).get("value")

    def on(self, path, command, **parameters):
        """Waits for the element at this XPath."""
        (element,) = self.ask("FindElement", using="xpath", value=path).values()
        return self.ask(command, id=element, **parameters)


@pytest.fixture
def firefox(tmp_path):
    if FIREFOX is None:
        pytest.skip("needs firefox-esr or firefox on PATH")
    (profile := tmp_path / "profile").mkdir()
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command, port = [FIREFOX, "--headless", "--marionette", "--profile", profile], profile / "MarionetteActivePort"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 120
            while not (port.exists() and port.read_text()):
                assert process.poll() is None, "Firefox ended"
                assert time.monotonic() < deadline, "Firefox does not listen"
                time.sleep(0.1)
            with (
                socket.create_connection(("127.0.0.1", int(port.read_text())), 120) as line,
                line.makefile("rwb") as io,
            ):
                yield Firefox(io)
        finally:
            process.terminate()


def test_from_the_verdict_to_the_accept_command(firefox, tmp_path):
    (path := tmp_path / "report.html").write_text(flagdiff.format_report(example(), "html"), encoding="utf-8")
    change, search = example().comparisons[0].causes[2], "//input[@type='search']"
    firefox.ask("Navigate", url=path.as_uri())
    assert firefox.on("//h1", "GetElementText").startswith("Failed: 3 new changes")
    firefox.on(search, "ElementSendKeys", text="zone")
    assert firefox.ask("GetCurrentURL").endswith(f"#q=zone&finding={change.findings[0]}")
    assert firefox.on("//tr[contains(@class, 'own')]//mark", "GetElementText").endswith("Z")
    firefox.on("//button[.='Copy accept command']", "ElementClick")
    firefox.on("//*[@role='status'][starts-with(., 'Copied')]", "GetElementText")
    firefox.on(search, "ElementSendKeys", text=f"{CONTROL}av")
    assert firefox.on(search, "GetElementProperty", name="value").startswith(f"flagdiff accept report.json {change.id}")
    for name in TABS[::-1]:
        firefox.on(f"//*[@role='tab'][starts-with(., '{name}')]", "ElementClick")
        assert firefox.on(f"//*[@role='tabpanel'][starts-with(@aria-label, '{name}')]", "GetElementText")
