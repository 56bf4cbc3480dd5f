"""`meaning`: prose that says the same in other words."""

import re
from collections.abc import Callable

from flagdiff.comparison.judge.grounds import Breach, Evidence
from flagdiff.model.settings import Semantic
from flagdiff.shapes.moving import blurred

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_SPELLED = {word: str(value) for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen twenty".split())}
_LARGE = "thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|million|billion|dozen|half|twice"
_NUMBER = re.compile(rf"(?:(?<!\w)[-−])?\d+(?:[.,]\d+)*|\b(?:{'|'.join(_SPELLED)}|{_LARGE})\b")
_NEGATION = re.compile(r"\b(?:no|not|never|cannot|none|without)\b|n['\u2019]t\b")


def are_prose(*texts: str) -> bool:
    return all(len(text.split(None, 4)) >= 4 for text in texts)


def check(x: str, y: str, similarity: Callable[[str, str], float], bounds: Semantic) -> Evidence | Breach:
    """Embeddings barely see numbers or a "not": a changed number or negation always blocks."""
    x, y = blurred(x), blurred(y)
    score = round(similarity(x, y), 3)
    x, y = x.lower(), y.lower()
    negated = len(_NEGATION.findall(x)) != len(_NEGATION.findall(y))
    if negated or _numbers(x) != _numbers(y) or score < bounds.divergent:
        return Breach("value_changed", score=score)
    if score < bounds.match:
        return Breach("value_changed", notice=True, score=score)
    return Evidence("meaning", "the embedding model finds the same meaning")


def _numbers(text: str) -> list[str]:
    return [_SPELLED.get(number, number) for number in _NUMBER.findall(text)]
