"""Dates and times in their common spellings."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct

HOUR, DAY = 3600, 86400

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>(?i:{'|'.join(_MONTHS)})[a-z]{{0,6}})\.?"
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
_YEAR = r"(?P<year>[12]\d{3})"
_FRACTION = r"(?P<fraction>[.,]\d{1,9})?"
_HALF = r"(?:[ \u202f]?(?P<half>[APap])\.?[Mm]\b\.?)?"
_TIME = rf"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d){_FRACTION})?{_HALF}"
_ZONE = (
    r"(?P<zone>(?:Z| ?(?:GMT|UTC)?[+-]\d\d(?::?\d\d)?(?!\d)(?: [A-Z]{3,5}\b| \([A-Za-z ]+\))?| (?:[A-Z]{1,3}T|UTC)\b)"
    r"(?:\[[\w/]+\])?)?"
)
_THEN_TIME = rf"(?:(?:T|,? | at |:){_TIME}{_ZONE})?"

_SPELLINGS = (
    rf"{_YEAR}-?(?P<month>\d\d)-?(?P<day>\d\d)[T_-]?(?P<hour>\d\d)-?(?P<minute>\d\d)-?(?P<second>\d\d)"
    rf"(?P<fraction>[.,]\d{{1,9}}|\d{{3}})?{_ZONE}",
    rf"{_YEAR}-?(?P<month>\d\d)-?(?P<day>\d\d)[T_-](?P<hour>\d\d)-?(?P<minute>\d\d)",
    rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_THEN_TIME}",
    rf"(?P<day>\d\d?)[-/.](?P<either>\d\d?)[-/.]{_YEAR}{_THEN_TIME}",
    rf"{_WEEKDAY}(?P<day>\d\d?)[ /-]{_MONTH}[ /-]{_YEAR}{_THEN_TIME}",
    rf"{_WEEKDAY}{_MONTH}  ?(?P<day>\d\d?) {_TIME}{_ZONE} {_YEAR}",
    rf"{_WEEKDAY}{_MONTH} (?P<day>\d\d?)(?:st|nd|rd|th)?,? {_YEAR}{_THEN_TIME}",
    rf"(?P<hour>\d\d?):(?P<minute>\d\d):(?P<second>\d\d){_FRACTION}{_HALF}{_ZONE}",
    rf"(?<![:.+-])(?P<hour>[0-2]?\d):(?P<minute>[0-5]\d)(?![:\w]){_HALF}",
    r"(?P<year>20\d\d)(?P<month>0[1-9]|1[0-2])(?P<day>[0-3]\d)(?![A-Za-z])",
)
_READERS = [re.compile(spelling, re.ASCII) for spelling in _SPELLINGS]
_HAS_A_TIME = re.compile(r"[12]\d{3}|\d:\d\d").search
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(\.\d+|)(Z|[+-]\d\d:\d\d|)", re.ASCII)
_ISO_SPELLINGS = {joint: f"9-9-9{joint}9:9:9" for joint in "T "}
_EPOCH = re.compile(r"\d{10,19}(\.\d{1,9})?", re.ASCII).fullmatch
_AMOUNT = r"(\d{1,9}(?:\.\d{1,12})?)"
_LENGTH = rf"(?:PT|(?<![\w.]))(?:(\d{{1,4}})[Hh])?(?:(\d{{1,4}})[Mm])?{_AMOUNT} ?(ns|[µμu]s|ms|seconds|secs?|s|S)\b"
_ON_A_DIAL = rf"(\d\d?):([0-5]\d):(?=[0-5]\d(?!\d)){_AMOUNT}()"
_SECONDS_IN = {"n": 1e-9, "µ": 1e-6, "μ": 1e-6, "u": 1e-6, "m": 1e-3}
_AGO = r"\b(?:[Jj]ust now|(?:less than |about )?(?:an?|a few|[0-5]?\d)\s(?:moment|second|sec|minute|min)s?\sago)\b"

# One capturing group, so that `split` gives text and times in turn.
WITHIN_TEXT = re.compile(
    r"(?<![0-9A-Za-z])(" + "|".join(re.sub(r"\?P<\w+>", "?:", spelling) for spelling in _SPELLINGS) + r")(?![^\W_])",
    re.ASCII,
)
SPANS_WITHIN_TEXT = re.compile(f"({_AGO}|{re.sub(r'[(](?![?])', '(?:', _LENGTH)})")

is_recent = re.compile(f"{_AGO}|[Nn]ow").fullmatch  # "3 minutes ago": within the hour


class Stamp(Struct, frozen=True, gc=False):
    instant: float  # seconds since the epoch, taking a time without a zone as UTC; since midnight if `dated` is false
    spelling: str  # without its digits, its fraction and its zone
    zone: str = ""
    dated: bool = True
    resolution: float = 1  # seconds


class Length(Struct, frozen=True, gc=False):
    seconds: float
    decimals: str
    notation: Literal["ISO", "dial", "unit"]  # which unit is no part of it, since many choose that by the size


@lru_cache(maxsize=1 << 12)
def readings(text: str) -> tuple[Stamp, ...]:
    """Nothing for a text that is no time, and two readings for one like 03/04/2026."""
    if not 4 <= len(text) <= 80:
        return ()
    try:
        if iso := _ISO.fullmatch(text):
            joint, fraction, zone = iso.groups()
            moment = datetime.fromisoformat(text if zone else text + "Z")
            return (Stamp(moment.timestamp(), _ISO_SPELLINGS[joint], zone, True, _step(fraction)),)
    except ValueError:
        return ()
    for reader in _READERS if _HAS_A_TIME(text) else ():
        if found := reader.fullmatch(text):
            parts = found.groupdict()
            if not (either := parts.get("either")):
                return _stamp(found, parts, "")
            day_first = _stamp(found, {**parts, "month": either}, " day first")
            return day_first + _stamp(found, {**parts, "month": parts["day"], "day": either}, " month first")
    return ()


def _stamp(found: re.Match[str], parts: dict[str, str], order: str) -> tuple[Stamp, ...]:
    month = parts.get("month") or "1"
    hour, minute, second = (int(parts.get(name) or 0) for name in ("hour", "minute", "second"))
    if half := parts.get("half"):
        hour = hour % 12 + (12 if half in "Pp" else 0)
    zone, fraction = parts.get("zone") or "", parts.get("fraction") or ""
    try:
        number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
        moment = datetime(int(parts.get("year", 1970)), number, int(parts.get("day", 1)), hour, minute, second, 0, UTC)
    except ValueError:
        return ()
    offset = re.search(r"([+-])(\d\d):?(\d\d)?", zone)
    ahead = int(offset[1] + "1") * (int(offset[2]) * HOUR + int(offset[3] or 0) * 60) if offset else 0
    spelling = found.string
    for name in ("zone", "fraction"):
        if parts.get(name):
            spelling = spelling[: found.start(name)] + spelling[found.end(name) :]
    spelling = re.sub(r"\s+", " ", re.sub(r"[A-Za-z]{2,}\.?|[ap]\.m\.", "w", re.sub(r"\d+", "9", spelling)))
    instant = moment.timestamp() + float("0." + fraction.lstrip(".,")) - ahead
    resolution = _step(fraction) if parts.get("second") else 60 if parts.get("hour") else DAY
    return (Stamp(instant, spelling + order, zone.strip(), "year" in parts, resolution),)


def _step(fraction: str) -> float:
    """Many servers spell whole seconds with a fraction of zeros."""
    return 0.001 if fraction.strip(".,0") else 1


def measured(text: str) -> Length | None:
    """A duration such as PT0.0263S, 1m2.5s, 853.2µs or 00:01:02.5."""
    if len(text) > 40 or not (found := re.fullmatch(_LENGTH, text) or re.fullmatch(_ON_A_DIAL, text)):
        return None
    hours, minutes, amount, unit = found.groups("0")
    seconds = int(hours) * HOUR + int(minutes) * 60 + float(amount) * _SECONDS_IN.get(unit[:1], 1)
    return Length(seconds, amount.partition(".")[2], "ISO" if text[0] == "P" else "unit" if unit else "dial")


def from_epoch(number: float) -> Stamp | None:
    """A number as a time between 2001 and 2100, in whichever unit makes it one."""
    for unit, scale in (("s", 1), ("ms", 10**3), ("µs", 10**6), ("ns", 10**9)) if number >= 10**9 else ():
        if 10**9 * scale <= number < 41 * 10**8 * scale:
            return Stamp(number / scale, f"epoch {unit}", "Z", True, 0.001 if number % scale else 1)
    return None


def from_parts(parts: list[Any]) -> Stamp | None:
    """Year, month, day, hour and minute, and perhaps seconds and nanoseconds, as Java's libraries write a time."""
    if not 5 <= len(parts) <= 7 or any(type(part) is not int for part in parts) or not 1970 <= parts[0] <= 2100:
        return None
    year, month, day, hour, minute, second, nanos = (*parts, 0, 0)[:7]
    try:
        moment = datetime(year, month, day, hour, minute, second, nanos // 1000, UTC)
    except (ValueError, OverflowError):
        return None
    return Stamp(moment.timestamp(), "[9,9,9]", "", True, 0.001 if nanos else 1)


def of_value(value: object) -> tuple[Stamp, ...]:
    if type(value) is str:
        if value[8:24:5] == "----":  # a UUID
            return ()
        if (stamps := readings(value)) or not _EPOCH(value):
            return stamps
        value = float(value)
    stamp = from_epoch(value) if isinstance(value, int | float) else from_parts(value) if type(value) is list else None
    return (stamp,) if stamp else ()
