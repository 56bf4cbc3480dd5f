"""Which recorded calls take part at all. The rest is counted."""

from collections import Counter

from flagdiff.comparison.options import Options
from flagdiff.comparison.pairing.call import Call
from flagdiff.model.left_out import CHAOS, FAKED, ONE_SIDED, PAGE_ASSETS, SOCKETS


def select(sides: tuple[list[Call], list[Call]], options: Options, left_out: Counter[str]) -> list[list[Call]]:
    """A replay that chaos touched takes its origin with it, which would otherwise seem to be missing."""
    directions = [{call.exchange.direction for call in calls} for calls in sides]
    shared = directions[0] & directions[1] or directions[0] | directions[1]
    chaotic = {call.exchange.origin for calls in sides for call in calls if call.exchange.role == "chaos"} - {""}
    kept: list[list[Call]] = [[], []]
    for calls, keep in zip(sides, kept, strict=True):
        for call in calls:
            exchange = call.exchange
            if exchange.role == "faked":
                left_out[FAKED] += 1
            elif exchange.role == "asset" and not options.settings.page_assets:
                left_out[PAGE_ASSETS] += 1
            elif (exchange.role == "chaos" or exchange.origin in chaotic) and not options.include_chaos:
                left_out[CHAOS] += 1
            elif exchange.socket and (exchange.unkept or not options.settings.sockets):
                left_out[SOCKETS] += 1
            elif exchange.direction not in shared:
                left_out[ONE_SIDED[exchange.direction]] += 1
            else:
                keep.append(call)
    return kept
