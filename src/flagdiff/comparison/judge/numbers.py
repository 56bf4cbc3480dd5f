"""When two numbers are equal, and what to call it when they are not."""

import math
import re
from decimal import Decimal

DUST = 1e-6

_PLAIN = re.compile(r"-?[0-9]{1,18}(\.[0-9]{1,8})?").fullmatch

Number = int | float


def kind_of_change(x: Number, y: Number) -> str:
    if not (_is_finite(x) and _is_finite(y)):
        return "value_changed"
    small, large = sorted((abs(exactly(x)), abs(exactly(y))))
    if not small:
        return "magnitude"
    if (x < 0) != (y < 0):
        return "sign_flip"
    return "magnitude" if large >= small * Decimal("9.999999999") else "value_changed"


def within(x: Number, y: Number, tolerance: float) -> bool:
    """Bounds included. Two numbers above float dust that differ tenfold or in sign are never within it."""
    if not (_is_finite(x) and _is_finite(y)):
        return False
    a, b = exactly(x), exactly(y)
    if type(x) is type(y) is float and tolerance and math.isclose(x, y, rel_tol=4e-16):
        return True
    if abs(a - b) > exactly(tolerance) * Decimal("1.000000001"):
        return False
    return is_dust(x, y) or min(abs(a), abs(b)) <= 1e-9 or kind_of_change(x, y) == "value_changed"


def is_dust(x: Number, y: Number) -> bool:
    """Of two numbers within the tolerance: below a millionth, absolute or relative, on either side of zero."""
    return math.isclose(x, y, rel_tol=DUST, abs_tol=DUST)


def lost_digits(x: Number, y: Number) -> bool:
    """Whether the later number is the earlier one, rounded or cut to fewer decimals."""
    a, b = exactly(x).normalize(), exactly(y).normalize()
    ours, theirs = (min(int(number.as_tuple().exponent), 0) for number in (a, b))
    return not is_dust(x, y) and theirs > ours and abs(a - b) < Decimal(10) ** theirs


def exactly(number: Number) -> Decimal:
    """The number as it was written, and not its nearest binary fraction."""
    return Decimal(repr(number))


def spelled_by(value: object) -> Decimal | None:
    """A number, also as a text, which is how many write money."""
    return Decimal(str(value)) if type(value) in (int, float, str) and _PLAIN(str(value)) else None


def _is_finite(number: Number) -> bool:
    return isinstance(number, int) or math.isfinite(number)
