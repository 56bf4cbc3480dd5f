"""A zip as its members, and a spreadsheet, which is a zip too, as its sheets. All in memory."""

import io
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from flagdiff.bodies import tables
from flagdiff.bodies.compression import TooLarge
from flagdiff.model.settings import Limits

_WORKBOOK = "xl/workbook.xml"
_WRITTEN_WHEN = "docProps/core.xml"  # of any Office file
_MEMBER = b"PK\x01\x02"
_CELL_BYTES = 16  # what a cell counts for, since an empty one takes no room in the file
_BOUNDED = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


class TooMany(TooLarge):
    """More members than were allowed."""


def read(data: bytes, limits: Limits, read_member: Callable[[bytes, str], Any]) -> dict[str, Any]:
    """Raises ValueError where it is damaged or locked, and TooLarge before it unpacks past a limit.

    An archive within it is not opened.
    """
    most = limits.body_mb << 20
    if data.count(_MEMBER) > limits.members:
        raise TooMany
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            infos = sorted(
                (info for info in archive.infolist() if info.filename[-1:] != "/"), key=lambda info: info.filename
            )
            if sum(info.file_size for info in infos) > most:
                raise TooLarge
            if any(info.compress_type not in _BOUNDED for info in infos):
                raise ValueError("a member is compressed with another method than deflate")
            members = [(info.filename, archive.open(info).read(info.file_size + 1)) for info in infos]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, OverflowError) as error:
        raise ValueError("not a readable zip") from error
    if any(name == _WORKBOOK for name, _ in members):
        return {"sheets": _sheets(data, most // _CELL_BYTES)}
    return {
        "files": [{"name": name, "content": read_member(held, name)} for name, held in members if name != _WRITTEN_WHEN]
    }


def _sheets(data: bytes, most_cells: int) -> list[dict[str, Any]]:
    import openpyxl

    def rows(sheet: Any) -> Iterator[list[Any]]:
        nonlocal most_cells
        sheet.reset_dimensions()  # the file's own claim may be wrong, or enormous
        for row in sheet.iter_rows(values_only=True):
            if (most_cells := most_cells - len(row) - 1) < 0:
                raise TooLarge
            yield list(map(_cell, row))

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it does not keep
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, keep_links=False)
            return [{"name": sheet.title, **tables.grid(rows(sheet))} for sheet in book.worksheets]
    except TooLarge:
        raise
    except Exception as error:  # the library lets any kind of error through on a damaged file
        raise ValueError("not a readable spreadsheet") from error


def _cell(value: Any) -> Any:
    """A formula is its text, and a date is in ISO 8601."""
    if value is None or type(value) in (str, int, float, bool):
        return "" if value is None else value
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return str(vars(value) if hasattr(value, "__dict__") else value)  # a formula over a range, or a duration
