"""`meaning`: prose that says the same in other words."""

import re
from collections.abc import Callable

from flagdiff.comparison.noise.spot import Outcome
from flagdiff.model.settings import Semantic
from flagdiff.shapes.moving import blurred

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_SPELLED = {word: str(value) for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen twenty".split())}
_LARGE = "thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|million|billion|dozen|half|twice"
_NUMBER = re.compile(rf"(?:(?<!\w)[-−])?\d+(?:[.,]\d+)*|\b(?:{'|'.join(_SPELLED)}|{_LARGE})\b")
_NEGATION = re.compile(r"\b(?:no|not|never|cannot|none|without)\b|n['\u2019]t\b")


def is_prose(text: str) -> bool:
    return len(text.split(None, 4)) >= 4


def check(x: str, y: str, similarity: Callable[[str, str], float], bounds: Semantic) -> Outcome:
    """Embeddings barely see numbers or a "not": a changed number or negation always blocks."""
    x, y = blurred(x), blurred(y)
    score = round(similarity(x, y), 3)
    x, y = x.lower(), y.lower()
    negated = len(_NEGATION.findall(x)) != len(_NEGATION.findall(y))
    if negated or _numbers(x) != _numbers(y) or score < bounds.divergent:
        return Outcome("value_changed", score=score)
    if score < bounds.match:
        return Outcome("value_changed", notice=True, score=score)
    return Outcome("meaning", score=score)


def _numbers(text: str) -> list[str]:
    return [_SPELLED.get(number, number) for number in _NUMBER.findall(text)]
