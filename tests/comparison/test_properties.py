"""What must hold of any JSON."""

import json
import random
import tempfile
import uuid
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from support import blocking, compare

from flagdiff.comparison.sequence import in_order
from flagdiff.model import fields
from flagdiff.model.values import leaves

seeded = settings(max_examples=120, derandomize=True, deadline=None, database=None)


class Id(int):
    """Stands for the nth generated id of a run."""


KEYS = st.sampled_from(["id", "name", "n", "items", "a.b", "owner", "price", "", "é"])
WORDS = st.sampled_from(["", "red", "green tea", "SKU-7", "2019-02-03", "ann@example.com"])
STEADY = st.none() | st.booleans() | st.integers(-50, 50) | st.integers(1, 400).map(lambda n: n / 4 + 0.1) | WORDS


def trees(scalars):
    inner = st.recursive(
        scalars, lambda sub: st.lists(sub, max_size=5) | st.dictionaries(KEYS, sub, max_size=4), max_leaves=20
    )
    return st.dictionaries(KEYS, inner, min_size=1, max_size=4)


def recorded(value, run):
    """The value as one run would have it: its own ids, and its own order of keys."""
    if isinstance(value, Id):
        return str(uuid.UUID(int=random.Random(f"{run} {value}").getrandbits(128), version=4))
    if isinstance(value, dict):
        return {key: recorded(value[key], run) for key in random.Random(run).sample(list(value), len(value))}
    return [recorded(inner, run) for inner in value] if isinstance(value, list) else value


def compared(off, on, **options):
    with tempfile.TemporaryDirectory() as folder:
        return compare(Path(folder), json.dumps(off), json.dumps(on), **options)


@seeded
@given(trees(STEADY | st.integers(0, 4).map(Id)))
def test_a_run_equals_itself_with_keys_shuffled_and_ids_renamed(tree):
    assert compared(recorded(tree, 1), recorded(tree, 2)).findings == []


@seeded
@given(trees(STEADY | st.integers(0, 4).map(Id)), st.data())
def test_any_change_to_a_stable_leaf_is_found(tree, data):
    if not (stable := [leaf for leaf in leaves(tree) if not isinstance(leaf[1], Id)]):
        return
    place, old = data.draw(st.sampled_from(stable))
    new = data.draw(STEADY.filter(lambda value: json.dumps(value) != json.dumps(old)))
    holder = on = recorded(tree, 2)
    for step in place[:-1]:
        holder = holder[step]
    holder[place[-1]] = new
    assert blocking(compared(recorded(tree, 1), on))


MIRROR = {"field_added": "field_removed", "item_added": "item_removed"}
MIRROR |= {gone: added for added, gone in MIRROR.items()}


@seeded
@given(trees(STEADY), trees(STEADY), st.data())
def test_swapping_the_sides_mirrors_the_findings(tree, other, data):
    on = json.loads(json.dumps(tree))
    for place, _ in data.draw(st.lists(st.sampled_from(list(leaves(tree)) or [((), 0)]), max_size=1)):
        holder = on
        for step in place[:-1]:
            holder = holder[step]
        if place:
            holder[place[-1]] = data.draw(STEADY)
    on = {**other, **on}
    forth, back = compared(tree, on).findings, compared(on, tree).findings
    assert sorted((one.field, MIRROR.get(one.kind, one.kind), one.count, one.blocking) for one in forth) == sorted(
        (one.field, one.kind, one.count, one.blocking) for one in back
    )


@seeded
@given(trees(STEADY), trees(STEADY))
def test_the_offered_rules_silence_their_findings(off, on):
    rules = "".join(finding.rule for finding in compared(off, on).findings)
    report = compared(off, on, config=rules)
    assert (report.findings, [text for text in report.warnings if "rule" in text]) == ([], [])


@seeded
@given(
    st.lists(
        st.text(max_size=6) | st.sampled_from([fields.Step.ITEM, fields.Step.ID, "*", ":status", "{id}"]), max_size=4
    )
)
def test_every_printed_field_reads_back(steps):
    assert fields.parse(fields.write(tuple(steps))) == tuple(steps)


@seeded
@given(st.integers(0, 10**6), st.sampled_from([2, 30, 5000]), st.sampled_from([8, 600]))
def test_a_common_subsequence_is_one(seed, distinct, size):
    chance = random.Random(seed)
    a = chance.choices(range(distinct), k=size)
    b = [item for item in a if chance.random() > 0.05]
    b.insert(chance.randrange(len(b) + 1), -1)
    pairs = in_order(a, b)
    assert all(a[i] == b[j] for i, j in pairs)
    assert all(list(side) == sorted(set(side)) for side in zip(*pairs, strict=True))
    assert len(pairs) >= 0.6 * (len(b) - 1)
