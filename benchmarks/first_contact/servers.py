"""Install a pinned server, and keep it running on loopback for one run."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import tomllib
from contextlib import ExitStack, suppress
from pathlib import Path

HERE = Path(__file__).parent
TOOLS = Path(os.environ.get("FIRST_CONTACT_TOOLS", Path(tempfile.gettempdir(), "first-contact-tools")))
APT_DOWNLOAD = ["apt-get", "install", "-qq", "--download-only", "--reinstall", "--no-install-recommends"]


def tool(name):
    """The folder of programs for one table of pins.toml, installed when first needed."""
    ((registry, pins),) = tomllib.loads((HERE / "pins.toml").read_text())[name].items()
    home = TOOLS / name
    steps = {
        "pypi": [[sys.executable, "-m", "venv", home], [home / "bin/pip", "install", "--quiet", *pins]],
        "npm": [["npm", "install", "--prefix", home, "--no-audit", "--no-fund", "--ignore-scripts", *pins]],
        "conda": [["micromamba", "create", "--yes", "--quiet", "--prefix", home, "-c", "conda-forge", *pins]],
        "debian": [  # Unpacked with what the machine lacks, not installed: that would start services.
            ["mkdir", "-p", home / "debs/partial"],
            [*APT_DOWNLOAD, "-o", f"Dir::Cache::archives={home}/debs", *pins],
            ["find", home / "debs", "-name", "*.deb", "-exec", "dpkg-deb", "--extract", "{}", home, ";"],
        ],
    }[registry]
    if not (home / "installed").exists():
        for step in steps:
            subprocess.run(step, check=True)
        (home / "installed").touch()
    return home / {"npm": "node_modules/.bin", "debian": "usr/bin"}.get(registry, "bin")


def libraries(name):
    """The environment in which the programs of a Debian table find the libraries unpacked with them."""
    return {"LD_LIBRARY_PATH": os.pathsep.join(map(str, tool(name).parents[1].glob("**/lib/*-linux-gnu")))}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Host(ExitStack):
    """An empty folder, a port, and the processes of one run. All are gone when it closes."""

    def __init__(self):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.address}"

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def run(self, command, env):
        """A step of the setting up, with no other environment than `env`."""
        done = subprocess.run(command, env=env, cwd=self.folder, capture_output=True, text=True)
        assert not done.returncode, done.stderr[-3000:]

    def start(self, *command, port=None, user=None, **env):
        """Starts a program, and waits until it listens."""
        log = self.folder / f"{Path(command[0]).name}.log"
        path = f"{Path(command[0]).parent}{os.pathsep}{os.environ['PATH']}"
        env = {"PATH": path, "HOME": str(self.folder), "LANG": "C.UTF-8", "DO_NOT_TRACK": "true", **env}
        with log.open("w") as out:
            options = {"cwd": self.folder, "env": env, "user": user, "stdout": out, "stderr": out}
            process = subprocess.Popen(list(map(str, command)), start_new_session=True, **options)
        self.callback(_stop, process)
        deadline = time.monotonic() + 240
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port or self.port)):
                return
            time.sleep(0.2)
        raise SystemExit(f"{command[0]} did not start:\n{log.read_text()[-3000:]}")

    def mongodb(self, database):
        """Starts an empty MongoDB, and returns a database's URL."""
        port = free_port()
        self.start(tool("mongodb") / "mongod", "--dbpath", self.folder, "--port", port, "--nounixsocket", port=port)
        return f"mongodb://127.0.0.1:{port}/{database}"

    def mariadb(self, name, database, *options):
        """Starts the MariaDB of a Debian table, with one empty database, and returns its port."""
        usr, port = tool(name).parent, free_port()
        (self.folder / "data" / database).mkdir(parents=True)
        options += (f"--basedir={usr}", f"--datadir={self.folder}/data", f"--socket={self.folder}/socket")
        options += ("--user=root", "--bind-address=127.0.0.1", f"--port={port}", "--skip-grant-tables")
        self.start(usr / "sbin/mariadbd", "--no-defaults", *options, port=port, **libraries(name))
        return port

    def postgres(self):
        """Starts an empty PostgreSQL, and returns its URL."""
        programs, port, data = tool("postgresql"), free_port(), self.folder / "postgres"
        user = "nobody" if os.geteuid() == 0 else None
        data.mkdir()
        if user:
            self.folder.chmod(0o755)
            shutil.chown(data, user)
        init = [programs / "initdb", data, "--username=app", "--auth=trust", "--no-sync", "--encoding=UTF8"]
        init += ["--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        subprocess.run(init, check=True, user=user, cwd=data, stdout=subprocess.DEVNULL)
        self.start(
            programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", "-F", port=port, user=user
        )
        subprocess.run([programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port), "-t", "30"], check=False)
        return f"postgresql://app@127.0.0.1:{port}/postgres"


def _stop(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(3)
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
