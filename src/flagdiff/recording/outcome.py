"""How a replay went, and how that is said."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from flagdiff.model.settings import Settings
from flagdiff.recording.flow import Gap
from flagdiff.render.wording import count
from flagdiff.shapes import ids
from flagdiff.shapes.secrets import Mask


@dataclass
class Outcome:
    hosts: list[str]
    calls: int  # in the recording
    answered: int = 0
    alike: int = 0  # with the recorded status
    refused: int = 0  # with 401 or 403, unlike the recorded call
    left_out: Counter[str] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)
    gaps: list[Gap] = field(default_factory=list)


def summary(outcome: Outcome, server: str) -> str:
    return (
        f"{server} answered {outcome.answered:,} of {count(outcome.calls, 'call')} "
        f"recorded from {', '.join(outcome.hosts)}, {outcome.alike:,} with the recorded status"
    )


def warnings(outcome: Outcome, settings: Settings) -> Iterator[str]:
    """One line for each cause, however many calls and tests met it."""
    mask = Mask(settings.mask)
    unsent: Counter[str] = Counter()
    tests: dict[str, str] = {}
    for gap in outcome.gaps:
        path = "/".join(
            "{id}" if part.isdecimal() or ids.blur(part) != part else part
            for part in urlsplit(gap.origin.url).path.split("/")
        )
        how = "got no answer" if not gap.status else f"answered {gap.status}, not {gap.origin.status}"
        if gap.key or gap.status == gap.origin.status:
            how = f'answered without a value for "{gap.key[:80]}"' if gap.key else "answered without a value"
        cause = f"{gap.origin.method} {path} {how}"
        unsent[cause] += gap.unsent
        tests.setdefault(cause, gap.test)
    for cause, calls in unsent.items():
        yield mask.text(
            f'{cause} (in "{tests[cause]}"); not sent, for lack of that input: {count(calls, "later call")}'
        )
    for failure, calls in outcome.failures.items():
        yield f"{failure} ({count(calls, 'call')})"
    if outcome.refused:
        yield f"{count(outcome.refused, 'call')} got 401 or 403; if the run lacks the login, give it with --header"
    if outcome.left_out:
        yield "not sent: " + ", ".join(f"{count(calls, 'call')} {why}" for why, calls in outcome.left_out.items())
