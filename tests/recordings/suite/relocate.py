"""Usage: python relocate.py FOLDER OLD NEW. Replaces a path in every recording, inside zips and HTML reports too."""

import base64
import io
import re
import sys
import zipfile
from pathlib import Path

EMBEDDED = re.compile(rb"(?<=data:application/zip;base64,)[\w+/=]+")


def relocated(data: bytes, old: bytes, new: bytes) -> bytes:
    if not data.startswith(b"PK\x03\x04"):
        data = EMBEDDED.sub(lambda found: base64.b64encode(relocated(base64.b64decode(found[0]), old, new)), data)
        return data.replace(old, new)
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(copy, "w") as target:
        for info in source.infolist():
            target.writestr(info, relocated(source.read(info), old, new))
    return copy.getvalue()


if __name__ == "__main__":
    folder, old, new = sys.argv[1:]
    for path in Path(folder).rglob("*"):
        if path.is_file():
            path.write_bytes(relocated(path.read_bytes(), old.encode(), new.encode()))
