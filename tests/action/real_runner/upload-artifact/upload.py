"""Usage: upload.py NAME PATH HIDDEN. As upload-artifact does, it makes no artifact where it finds no files."""

import fcntl
import hashlib
import io
import json
import os
import sys
import zipfile
from pathlib import Path
from urllib.request import Request, urlopen

name, given, hidden = sys.argv[1], Path(sys.argv[2]), sys.argv[3] == "true"
files = {given.name: given} if given.is_file() else {str(one.relative_to(given)): one for one in given.rglob("*")}
files = {inner: one for inner, one in files.items() if one.is_file() and (hidden or "/." not in f"/{inner}")}


def call(method, **fields):
    url = f"{os.environ['ACTIONS_RESULTS_URL']}/twirp/github.actions.results.api.v1.ArtifactService/{method}"
    body = {"workflow_run_backend_id": os.environ["GITHUB_RUN_ID"], "name": name, **fields}
    headers = {"Authorization": f"Bearer {os.environ['ACTIONS_RUNTIME_TOKEN']}", "Content-Type": "application/json"}
    return json.load(urlopen(Request(url, json.dumps(body).encode(), headers)))


if files:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for inner, one in files.items():
            archive.write(one, inner)
    data = packed.getvalue()
    # One at a time: when an upload ends, Gitea removes the folder into which another is about to put its chunk.
    with Path(os.environ["UPLOAD_LOCK"]).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        link = call("CreateArtifact", version=4)["signedUploadUrl"]
        urlopen(Request(f"{link}&comp=block", data, {"Content-Type": "application/octet-stream"}, method="PUT"))
        call("FinalizeArtifact", size=str(len(data)), hash=f"sha256:{hashlib.sha256(data).hexdigest()}")
