"""Every kind of finding and every reason for noise."""

from typing import Literal, NamedTuple


class Kind(NamedTuple):
    rank: int  # regressions, then removals, then additions
    aspect: Literal["structure", "values", "response", "none"]  # the part of an endpoint's verdict that it decides
    phrase: str  # how it reads when no more specific cause is known
    blocks: bool = True
    of_content: bool = False  # a value kept its type and format, and says something else; evidence may yet excuse it


KINDS = {
    "status_changed": Kind(0, "response", "status changed"),
    "type_change": Kind(1, "values", "type changed"),
    "null_flip": Kind(2, "values", "null on one side"),
    "sign_flip": Kind(3, "values", "sign flipped", of_content=True),
    "magnitude": Kind(4, "values", "moved tenfold or more", of_content=True),
    "reference_changed": Kind(5, "values", "points at another entity", of_content=True),
    "value_changed": Kind(6, "values", "value changed", of_content=True),
    "format_changed": Kind(7, "values", "format changed"),
    "order_changed": Kind(8, "values", "order changed"),
    "header_changed": Kind(9, "response", "changed", of_content=True),
    "field_removed": Kind(10, "structure", "removed"),
    "item_removed": Kind(11, "values", "lost entries"),
    "endpoint_gone": Kind(12, "response", "no longer called"),
    "field_added": Kind(13, "structure", "added"),
    "item_added": Kind(14, "values", "gained entries"),
    "endpoint_new": Kind(15, "response", "newly called"),
    "precision_changed": Kind(16, "values", "digits lost", blocks=False),
    "security": Kind(16, "none", "lost a protection", blocks=False),
    "slower": Kind(17, "none", "slower", blocks=False),
}
OF_CONTENT = frozenset(name for name, kind in KINDS.items() if kind.of_content)


def family(kind: str) -> str:
    """Which of the kinds of a wrong value it is depends on evidence, so ids and acceptances do not tell them apart."""
    return "value" if kind in OF_CONTENT or kind == "format_changed" else kind


NOT_RETURNED = "not what the test sent"
RENAMED, WRAPPED, UNWRAPPED, MOVED = "key renamed", "moved under a wrapper", "moved out of its wrapper", "path moved"

REASONS = {
    "clock": "follows each run's clock; format and zone held",
    "id": "generated id; same sort, and one-to-one",
    "token": "opaque token; same sort, and one-to-one",
    "echo": "each side returned what it sent",
    "varies": "varies between identical requests; type held",
    "control": "moves in the control run too; type and format held",
    "tolerance": "within the numeric tolerance",
    "meaning": "same meaning, by the embedding model",
    "rule": "a rule in the settings",
}
