"""What a whole run knows."""

from collections import Counter, defaultdict
from functools import cached_property
from math import inf

from flagdiff.comparison.observe.observation import Both, Observation
from flagdiff.comparison.pairing import routes
from flagdiff.comparison.pairing.renaming import Renaming
from flagdiff.comparison.profile import references
from flagdiff.comparison.profile.flow import Flow
from flagdiff.comparison.profile.variation import Variation
from flagdiff.model.fields import Step
from flagdiff.shapes import ids


class Profile:
    def __init__(self) -> None:
        self.flow = Flow()
        self.control_flow = Flow()  # from the earlier run to the controls
        self.variation = Variation()
        self.pairs = 0
        self.made: set[references.Made] = set()
        self.flag_moves: set[routes.Route] = set()  # where the proof of the flag differs in a control too
        self.headers: Counter[tuple[object, bool]] = Counter()  # (name, whether gained) -> responses
        self.moves: dict[Both, set[str]] = defaultdict(set)  # how paths start in each run -> the routes that moved so

    def add(self, observation: Observation) -> None:
        self.flow.add(observation)
        self.variation.add(observation)
        for control in observation.controls:
            self.control_flow.add(control)
            self.flag_moves.update(pair.route for pair in control.pairs if pair.flag_differs)
        for pair in observation.pairs:
            self.pairs += pair.walked or bool(pair.uncompared)
            self.made.update(references.made(pair))
            for one in pair.differences:
                if one.steps[:1] == (Step.HEADER,) and None in (one.before, one.after):
                    self.headers[one.steps[1], one.before is None] += 1
            if pair.doubts and (prefixes := routes.prefixes(*pair.paths)):
                self.moves[prefixes].add(f"{pair.route.method} {pair.paths[0]}")

    def update(self, other: "Profile") -> None:
        self.flow.update(other.flow)
        self.control_flow.update(other.control_flow)
        self.variation.update(other.variation)
        self.pairs += other.pairs
        self.made |= other.made
        self.flag_moves |= other.flag_moves
        self.headers.update(other.headers)
        for prefixes, some in other.moves.items():
            self.moves[prefixes] |= some

    @cached_property
    def made_twice(self) -> set[Both]:
        return references.made_twice(self.made)

    @cached_property
    def of_the_controls(self) -> "Profile":
        """To judge a control as if it were the later run."""
        found = Profile()
        found.flow = self.control_flow
        return found

    @cached_property
    def renaming(self) -> Renaming:
        """As far as it is one to one over the run."""
        flow, found = self.flow, Renaming()
        for x, later in sorted(flow.partners.items()):
            for y in sorted(later):
                origin, use = flow.origins.get((x, y)), flow.uses.get((x, y))
                if x.isdecimal() and origin and flow.is_id((x, y)):
                    for entity in sorted(origin.entities) or [""]:
                        found.learn(x, y, entity)
                elif len(later) == 1 and ((use and use.made_up < inf) or ids.same_generator(x, y, evidence=True)):
                    found.learn(x, y)
        return found
