"""Sorts the parts of each run by test: last attempts, projects, and hooks that are no test's own."""

import posixpath
import re
from collections import defaultdict

from msgspec.structs import replace

from flagdiff.readers.index import RunIndex
from flagdiff.readers.survey import Part, Window

EARLIER_ATTEMPTS = "earlier attempts of retried tests"
REPEATED_HOOKS = "repeats of a hook on another worker"

_RETRY = re.compile(r"-retry(\d{1,6})(?=(-repeat\d+)?(/|\.\w+$))")
_WORD = re.compile(r"(?<=[-/ ])|(?=[-/ ])")
_NAME_WORD = re.compile(r"[^\W_]+")

Tests = dict[str, list[Part]]


def plan(runs: list[RunIndex]) -> list[Tests]:
    """For each run, the parts to read for each test. Notes in each index its hooks, and what is passed over."""
    plans = [_last_attempts(run) for run in runs]
    unsharded = [_without_shards(tests, run.shards) for tests, run in zip(plans, runs, strict=True)]
    plans = max(plans, unsharded, key=lambda some: len(set.intersection(*map(set, some))))
    if not set.intersection(*map(set, plans)) and not any(part.whole_attempt for run in runs for part in run.parts):
        plans = _without_run_names(plans)
    wandering = _wandering_hooks(plans)
    plans = [{test: [_marked(part, wandering) for part in parts] for test, parts in tests.items()} for tests in plans]
    unsteady = _scheduled_differently(plans)
    return [_with_hooks_apart(tests, unsteady, run) for tests, run in zip(plans, runs, strict=True)]


def _last_attempts(run: RunIndex) -> Tests:
    by_title: dict[str, dict[str, list[Part]]] = defaultdict(lambda: defaultdict(list))
    for part in run.parts:
        name = _RETRY.sub("", part.file.name)
        if part.title is None:
            by_title[re.sub(r"((^|\.zip/)har)?\.(har|zip|json)$", "", name)][""].append(part)
        else:
            folder = posixpath.basename(posixpath.dirname(name)) if part.whole_attempt else ""
            by_title[part.title][folder if part.project is None else part.project].append(part)
    tests: Tests = {}
    for title, variants in by_title.items():
        projects = _distinguishing(list(variants), keep=1) if len(variants) > 1 else [""]
        for project, parts in zip(projects, variants.values(), strict=True):
            kept = _last_attempt(parts)
            tests[f"{title} [{project}]" if project else title] = kept
            if len(kept) < len(parts):
                run.skipped[EARLIER_ATTEMPTS] += len(parts) - len(kept)
    return tests


def _last_attempt(parts: list[Part]) -> list[Part]:
    """Of traces with one number, those that passed were not retried: they are other jobs', and are compared too."""
    last = max(parts, key=lambda part: (_retry(part), part.start))
    return [part for part in parts if part is last or (_retry(part) == _retry(last) and not part.failed)]


def _retry(part: Part) -> int:
    if part.retry is not None:
        return part.retry
    return int(found[1]) if (found := _RETRY.search(part.file.name)) else 0


def _distinguishing(names: list[str], keep: int) -> list[str]:
    """The names without the words that all of them start or end with. Each keeps at least `keep` words."""
    split = [_WORD.split(name) for name in names]
    spare = min(map(len, split)) - keep
    start = _shared_length(split, spare)
    end = _shared_length([words[::-1] for words in split], spare - start)
    return ["".join(words[start : len(words) - end]).strip("-/ ") for words in split]


def _shared_length(lists: list[list[str]], most: int) -> int:
    return next((at for at in range(most) if any(words[at] != lists[0][at] for words in lists)), max(most, 0))


def _without_shards(tests: Tests, shards: set[str]) -> Tests:
    """A test that is named by its file is the same test in any shard."""
    steps = [name.partition("/") for name in tests]
    names = [rest if rest and first in shards else first + slash + rest for first, slash, rest in steps]
    return dict(zip(names, tests.values(), strict=True)) if len(set(names)) == len(names) else tests


def _without_run_names(plans: list[Tests]) -> list[Tests]:
    """Tests that are named by their files carry the run's own name: off.har, or cart-flag-on/network.har."""
    words = [[set(_NAME_WORD.findall(name)) for name in tests] for tests in plans]
    own = []
    for at, names in enumerate(words):
        elsewhere = set().union(*(name for other in (*words[:at], *words[at + 1 :]) for name in other))
        in_all = set.intersection(*names) if names else set()
        own.append({word for word in in_all if word not in elsewhere or any(map(str.isdigit, word))})
    by_words = [[_without(name, some) for name in tests] for tests, some in zip(plans, own, strict=True)]
    by_ends = [_distinguishing(list(tests), keep=0) for tests in plans]  # where a test's own name has `on` in it
    for shortened in (by_words, by_ends):
        renamed = [dict(zip(names, tests.values(), strict=True)) for names, tests in zip(shortened, plans, strict=True)]
        if list(map(len, renamed)) == list(map(len, plans)) and set.intersection(*map(set, renamed)):
            return renamed
    return plans


def _without(name: str, words: set[str]) -> str:
    return re.sub(r"[\W_]?([^\W_]+)", lambda found: "" if found[1] in words else found[0], name).strip("-/_. ")


def _wandering_hooks(plans: list[Tests]) -> set[str]:
    """Hooks that ran with other tests in one run than in the next, and so run once a worker."""
    wandering = set()
    for test in set.intersection(*map(set, plans)):
        owners = [{window.owner for part in tests[test] for window in part.windows} for tests in plans]
        wandering |= set.union(*owners) - set.intersection(*owners)
    return wandering


def _marked(part: Part, wandering: set[str]) -> Part:
    windows = tuple(window._replace(shared=window.shared or window.owner in wandering) for window in part.windows)
    return replace(part, windows=windows) if windows else part


def _executions(tests: Tests) -> list[tuple[str, Part, Window]]:
    """Every time that a hook ran for more than one test, in order of time, with the test that it ran in."""
    found = ((test, part, one) for test, parts in tests.items() for part in parts for one in part.windows if one.shared)
    return sorted(found, key=lambda execution: execution[1].start)


def _scheduled_differently(plans: list[Tests]) -> set[str]:
    """Hooks that did not run in the same tests, in the same order, in every run."""
    courses: dict[str, list[list[str]]] = defaultdict(lambda: [[] for _ in plans])
    for at, tests in enumerate(plans):
        for test, _, window in _executions(tests):
            courses[window.owner][at].append(test)
    return {owner for owner, runs in courses.items() if any(course != runs[0] for course in runs)}


def _with_hooks_apart(tests: Tests, unsteady: set[str], run: RunIndex) -> Tests:
    """Each worker runs a hook again. Where the runs differ in that, the first execution stands for all."""
    for _, part, window in _executions(tests):
        run.hooks.setdefault((window.owner, window.line), []).append(replace(part, window=window, failed=False))
    apart = dict(tests)
    for (owner, _), parts in sorted(run.hooks.items()):
        kept = parts[:1] if owner in unsteady else parts
        apart[owner] = [*apart.get(owner, ()), *kept]
        if len(kept) < len(parts):
            run.skipped[REPEATED_HOOKS] += len(parts) - len(kept)
    return apart
