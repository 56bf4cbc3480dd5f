"""The latency that a recording proxy adds to a call: python benchmarks/proxy/run.py [MITMDUMP]

One client calls one server over a kept connection: directly, through `flagdiff record`, and through mitmdump as a
reverse proxy that writes HAR. The routes take turns call by call, so the machine's other load falls on all alike.
"""

import json
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

WARM_UP = 20
CALLS = {1: 2000, 1000: 200}  # by kilobytes of JSON


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(self.server.body))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(command, port):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield process
        finally:
            process.send_signal(signal.SIGINT)


def proxies(target, folder):
    port = free_port()
    options = ["--target", target, "--port", str(port), "--out", folder / "flagdiff"]
    yield "flagdiff", port, [sys.executable, "-m", "flagdiff", "record", *options]
    for mitmdump in sys.argv[1:2]:
        port = free_port()
        options = ["--set", f"confdir={folder}", "--set", f"hardump={folder / 'mitmproxy.har'}"]
        yield "mitmproxy", port, [mitmdump, "-q", "--mode", f"reverse:{target}@127.0.0.1:{port}", *options]


def measure(server, calls, folder):
    with ExitStack() as stack:
        ports = {"direct": server.server_port}
        for name, port, command in proxies(f"http://127.0.0.1:{server.server_port}", folder):
            stack.enter_context(running(command, port))
            ports[name] = port
        connections = {name: HTTPConnection("127.0.0.1", port, timeout=30) for name, port in ports.items()}
        times = {name: [] for name in ports}
        for _ in range(WARM_UP + calls):
            for name, connection in connections.items():
                start = time.perf_counter()
                connection.request("GET", "/rows")
                body = connection.getresponse().read()
                times[name].append((time.perf_counter() - start) * 1000)
                assert body == server.body
    kept = [len(json.loads(har.read_bytes())["log"]["entries"]) for har in folder.rglob("*.har")]
    assert kept == [WARM_UP + calls] * (len(ports) - 1), kept
    return {name: statistics.quantiles(all_ms[WARM_UP:], n=100) for name, all_ms in times.items()}


def main():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print("| Body | Route | Median, ms | p95, ms | Added to the median, ms |\n|---|---|--:|--:|--:|")
    for kilobytes, calls in CALLS.items():
        server.body = json.dumps([{"id": f"{row:08}", "name": "n" * 68} for row in range(10 * kilobytes)]).encode()
        with tempfile.TemporaryDirectory() as folder:
            cuts = measure(server, calls, Path(folder))
        for name, cut in cuts.items():
            print(f"| {kilobytes:,} kB | {name} | {cut[49]:.2f} | {cut[94]:.2f} | {cut[49] - cuts['direct'][49]:.2f} |")


if __name__ == "__main__":
    main()
