"""What every finding of one endpoint is built with: its id, its mask, its calls and its rule."""

from collections import Counter
from functools import cached_property
from typing import Any

from flagdiff.comparison.field import Field
from flagdiff.comparison.findings import identity, shown
from flagdiff.comparison.findings.calls import call_info
from flagdiff.comparison.findings.masks import Masks
from flagdiff.comparison.pair import Pair
from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.study import EndpointStudy, Study
from flagdiff.model import rule_text
from flagdiff.model.kinds import KINDS
from flagdiff.model.report import Finding
from flagdiff.model.settings import Rule
from flagdiff.shapes.secrets import Mask, revealed

MOST_EXAMPLES = 5


class Builder:
    """`sources` says which pair of calls each finding shows, for the side-by-side view."""

    def __init__(self, study: Study, endpoint: EndpointStudy, masks: Masks) -> None:
        self.study, self.endpoint, self._masks = study, endpoint, masks
        self.sources: dict[str, Pair] = {}
        self.resolved: list[Finding] = []

    @cached_property
    def mask(self) -> Mask:
        """It knows the secrets of every call that a finding's examples can show."""
        endpoint = self.endpoint
        shows: Counter[object] = Counter()
        calls = [*endpoint.pairing.gone[:MOST_EXAMPLES], *endpoint.pairing.new[:MOST_EXAMPLES]]
        for one in endpoint.judgement.differences:
            shows[like := (one.field, one.kind, one.notice)] += 1
            if shows[like] <= MOST_EXAMPLES:
                calls += (one.pair.before, one.pair.after)
        unveiled = [found for one in endpoint.judgement.differences if (found := revealed(one.before, one.after))]
        unveiled += [found for one in endpoint.judgement.differences if (found := revealed(one.after, one.before))]
        return self._masks.showing(dict.fromkeys([*calls, *endpoint.sides[0][:1], *endpoint.sides[1][:1]]), unveiled)

    def is_hidden(self, field: Field, kind: str, *, whole_endpoint: bool = False) -> bool:
        """Whether a rule or a control excuses such a finding. If so, it is counted as noise."""
        endpoint, rule = self.endpoint, field.ignored_by(kind)
        if whole_endpoint:
            rule = next((rule for rule in field.rules if not rule.field and kind in rule.kinds), None)
        comes_and_goes = whole_endpoint and endpoint.control and endpoint.control.unsteady_calls
        if reason := rule or ("control" if comes_and_goes else None):
            endpoint.judgement.filter(None if whole_endpoint else field, reason)
        return bool(reason)

    def finding(
        self,
        field: str | None,
        kind: str,
        values_digest: str,
        calls: tuple[Call | None, Call | None],
        *,
        notice: bool = False,
        action: dict[str, Any] | None = None,
        **rest: Any,
    ) -> Finding:
        test, mask, settings = self.study.test, self.mask, self.study.options.settings
        key = self.endpoint.key._replace(path=shown.path(self.endpoint.key.path, settings.mask))
        field = field and shown.path(field, ())
        rule = Rule(
            field=field,
            method=key.method,
            path=key.path,
            test=test or None,
            **(action or {"ignore": True, "kinds": (kind,)}),
        )
        before_call, after_call = (call_info(call, mask) if call else None for call in calls)
        return Finding(
            id=identity.finding_id(test, key, field, kind, values_digest),
            test=test,
            method=key.method,
            path=key.path,
            host=key.host,
            direction=key.direction,
            field=field,
            kind=kind,
            blocking=settings.blocking.get(kind, KINDS[kind].blocks) and not notice,
            before_call=before_call,
            after_call=after_call,
            rule=rule_text.as_toml(rule),
            values_digest=values_digest,
            **rest,
        )
