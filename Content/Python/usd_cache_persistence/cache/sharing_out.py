"""Sharing stages out among workers. Plain data in, plain data out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple


class Work(NamedTuple):
    seconds: float
    # Those of its files that the cache has nothing from yet.
    files: Collection[str]


def _groups(work: Sequence[Work], among: Collection[int], done: Collection[str]) -> list[list[int]]:
    """Those that share a file, directly or through others."""
    users: dict[str, list[int]] = {}
    for index in among:
        for file in work[index].files:
            users.setdefault(file, []).append(index)
    groups, left = [], dict.fromkeys(among)
    while left:
        groups.append(group := [left.popitem()[0]])
        for index in group:
            for other in (other for file in work[index].files if file not in done for other in users.pop(file, ())):
                if other in left:
                    del left[other]
                    group.append(other)
    return groups


def _longest(work: Sequence[Work], groups: list[list[int]], shards: int) -> tuple[float, list[list[int]]]:
    """The largest group first, each to the shard that has least."""
    loads, shares = [0.0] * shards, [list[int]() for _ in range(shards)]
    for seconds, group in sorted(((sum(work[i].seconds for i in group), group) for group in groups), reverse=True):
        least = loads.index(min(loads))
        loads[least] += seconds
        shares[least] += group
    return max(loads), [sorted(share) for share in shares]


def share_out(work: Sequence[Work], shards: int) -> tuple[list[int], list[list[int]]]:
    """The stages to warm before any other, and each shard's.

    A stage goes first if it has files that hold a large group together, for as long as that shortens the whole.
    """
    first: list[int] = []
    done: set[str] = set()
    rest, spent = set(range(len(work))), 0.0
    best: tuple[float, list[int], list[list[int]]] | None = None
    while True:
        groups = _groups(work, sorted(rest), done)
        longest, shares = _longest(work, groups, shards)
        if best is None or spent + longest < best[0]:
            best = spent + longest, list(first), shares
        largest = max(groups, key=lambda group: sum(work[index].seconds for index in group), default=[])
        if len(largest) < 2 or spent + sum(work[index].seconds for index in rest) / shards >= best[0]:
            return best[1:]
        uses = Counter(file for index in largest for file in work[index].files if file not in done)
        pick = max(
            sorted(largest), key=lambda i: sum(uses[f] - 1 for f in work[i].files if f in uses) / work[i].seconds
        )
        first.append(pick)
        rest.remove(pick)
        done.update(work[pick].files)
        spent += work[pick].seconds
