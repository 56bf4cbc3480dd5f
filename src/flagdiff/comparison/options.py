"""All that a comparison depends on beside the recordings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from flagdiff.bodies.decoder import Decoder
from flagdiff.comparison.field import Field
from flagdiff.model.settings import Rule, Settings


@dataclass(frozen=True)
class Options:
    settings: Settings
    raw: bool = False
    include_chaos: bool = False
    semantic: bool = False  # for all prose, and not only where a rule asks
    descriptors: bytes = b""
    similarity: Callable[[str, str], float] | None = None
    renames: tuple[Rule, ...] = ()  # that the baseline has accepted

    @cached_property
    def decoder(self) -> Decoder:
        return Decoder(self.settings.limits, self.descriptors)

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        """The user's, and then one for the proof that the flag took effect, which is meant to differ."""
        if self.raw:
            return ()
        proof = self.settings.flag.name
        return (*self.renames, *self.settings.rule, *([Rule(field=proof, ignore=True)] if proof else []))

    @cached_property
    def headers(self) -> tuple[str, ...]:
        """Those to compare beside the media type."""
        return tuple(name for name in self.settings.compared_headers if name != "content-type")

    def root(self, rules: tuple[Rule, ...] = ()) -> Field:
        """The fields of the responses that these rules are for."""
        if (root := self._roots.get(rules)) is None:
            root = self._roots[rules] = Field(rules, self.settings.limits.body_depth, self.raw)
        return root

    @cached_property
    def _roots(self) -> dict[tuple[Rule, ...], Field]:
        return {}
