"""A real Gitea on loopback, with one user. It schedules jobs, and keeps their artifacts and comments."""

import os
import pwd
import secrets
import shutil
import subprocess
import time

import requests

URL = "http://127.0.0.1:3000"
USER = "acme"

SETTINGS = """
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = 3000
ROOT_URL = {url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[oauth2]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


def wait_for(what, answer, seconds=180):
    """The first true answer. The limit is only there to end a run that hangs."""
    deadline = time.monotonic() + seconds
    while not (found := answer()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


class Forge:
    def __init__(self, program, folder):
        """Gitea does not run as root, so there it runs as nobody, from a folder of its own."""
        self._folder, self._as = folder, {}
        (folder / "app.ini").write_text(SETTINGS.format(folder=folder, url=URL))
        shutil.copy(program, folder / "gitea")
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self._as = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (folder, folder / "app.ini"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        self._run("migrate")
        account = [f"--username={USER}", f"--password={secrets.token_hex()}", f"--email={USER}@example.com", "--admin"]
        made = self._run("admin", "user", "create", *account, "--access-token")
        self.token = made.split("Access token was successfully created...")[1].split()[0]
        with (folder / "log").open("w") as log:
            self._server = self._start("web", stdout=log)

    def _start(self, *arguments, stdout):
        command = [self._folder / "gitea", *arguments, "--config", self._folder / "app.ini"]
        environment = {"PATH": os.environ["PATH"], "HOME": str(self._folder)}
        return subprocess.Popen(
            command, cwd=self._folder, env=environment, stdout=stdout, stderr=subprocess.STDOUT, text=True, **self._as
        )

    def _run(self, *arguments):
        process = self._start(*arguments, stdout=subprocess.PIPE)
        said = process.communicate()[0]
        assert process.returncode == 0, said
        return said

    @property
    def log(self):
        return (self._folder / "log").read_text()

    def is_up(self):
        assert self._server.poll() is None, self.log
        try:
            return self.ask("GET", "version")
        except requests.ConnectionError:
            return False

    def close(self):
        self._server.kill()
        self._server.wait()

    def send(self, verb, path, **body):
        headers = {"Authorization": f"token {self.token}"}
        reply = requests.request(verb, f"{URL}/api/v1/{path}", json=body or None, headers=headers, timeout=120)
        assert reply.ok, f"{verb} {path}: {reply.status_code} {reply.text}\n{self.log}"
        return reply

    def ask(self, verb, path, **body):
        return self.send(verb, path, **body).json()
