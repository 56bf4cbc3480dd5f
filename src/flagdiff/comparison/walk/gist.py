"""A response without what looks like noise, to tell whether two answers say the same."""

from collections.abc import Hashable
from typing import Any

from flagdiff.bodies import decoder
from flagdiff.comparison.field import Field
from flagdiff.comparison.pairing.call import Call
from flagdiff.model.values import Text
from flagdiff.shapes.moving import blurred, moves_by_itself


def of_response(call: Call, /, *, root: Field, progress: bool = True) -> Hashable:
    return decoder.status(call.exchange), _gist(call.response(), root, progress)


def _gist(value: Any, at: Field, progress: bool) -> Hashable:
    if at.loose:
        return None
    if type(value) is dict:
        return frozenset((blurred(key), _gist(inner, at.child(key), progress)) for key, inner in value.items())
    if type(value) is list:
        return tuple(_gist(inner, at.item, progress) for inner in value)
    if type(value) is Text:
        return tuple(map(blurred, value.lines))
    if type(value) is str:
        return blurred(value)
    if type(value) in (int, float) and (
        (at.name.progress and not progress) or moves_by_itself(value) or (type(value) is float and at.name.stopwatch)
    ):
        return "*"
    return repr(value)
