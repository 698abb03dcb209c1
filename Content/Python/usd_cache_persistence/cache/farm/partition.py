"""Sharing stages out among shards, so that no two generate the same asset. Plain data in, plain data out."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple


class Work(NamedTuple):
    """One stage to warm."""

    seconds: float
    # Those of its files that the cache has nothing from yet.
    files: Collection[str]


class Partition(NamedTuple):
    """Stages by their index in the list of work."""

    # To be warmed before any other, because they generate what many others share.
    first: list[int]
    # Each shard's own.
    shares: list[list[int]]


def partition(work: Sequence[Work], shards: int) -> Partition:
    """Stages that share a file stay together, unless warming some of them first lets the whole job end sooner."""
    first: list[int] = []
    done_files: set[str] = set()
    rest = set(range(len(work)))
    best = Partition([], [])
    best_seconds = float("inf")
    while True:
        groups = _groups(work, sorted(rest), done_files)
        longest, shares = _share_out(work, groups, shards)
        spent = _seconds(work, first)
        if spent + longest < best_seconds:
            best = Partition(list(first), shares)
            best_seconds = spent + longest
        even_share = _seconds(work, rest) / shards
        too_large = [
            index for group in groups if len(group) > 1 and _seconds(work, group) > even_share for index in group
        ]
        if not too_large or spent + even_share >= best_seconds:
            return best
        # Each round looks at all the work, so it takes half as many again as have gone first. The rounds are then few.
        for index in _most_shared(work, too_large, done_files, max(1, len(first) // 2)):
            first.append(index)
            rest.remove(index)
            done_files.update(work[index].files)


def _seconds(work: Sequence[Work], indexes: Collection[int]) -> float:
    return sum(work[index].seconds for index in indexes)


def _groups(work: Sequence[Work], among: Sequence[int], done_files: Collection[str]) -> list[list[int]]:
    """Group the stages that share a file, directly or through others."""
    users: dict[str, list[int]] = {}
    for index in among:
        for file in work[index].files:
            if file not in done_files:
                users.setdefault(file, []).append(index)
    groups = []
    ungrouped = dict.fromkeys(among)
    while ungrouped:
        group = [ungrouped.popitem()[0]]
        # The group grows as it is walked. Each file's users are taken out, so that no file is followed twice.
        for index in group:
            for other in (other for file in work[index].files for other in users.pop(file, ())):
                if other in ungrouped:
                    del ungrouped[other]
                    group.append(other)
        groups.append(group)
    return groups


def _share_out(work: Sequence[Work], groups: list[list[int]], shards: int) -> tuple[float, list[list[int]]]:
    """Give each group, the largest first, to the shard that has least. Returns the longest shard's time too."""
    loads = [(0.0, shard) for shard in range(shards)]
    shares: list[list[int]] = [[] for _ in range(shards)]
    for seconds, group in sorted(((_seconds(work, group), group) for group in groups), reverse=True):
        load, shard = loads[0]
        heapq.heapreplace(loads, (load + seconds, shard))
        shares[shard] += group
    return max(loads)[0], [sorted(share) for share in shares]


def _most_shared(work: Sequence[Work], among: Sequence[int], done_files: Collection[str], number: int) -> list[int]:
    """Choose the stages that free the most others for the time that they take."""
    user_counts = Counter(file for index in among for file in work[index].files if file not in done_files)

    def cost(index: int) -> float:
        freed = sum(user_counts[file] - 1 for file in work[index].files if file in user_counts)
        return -freed / work[index].seconds

    # Choosing one stage only ever makes the others less useful, so a cost is worked out again only at the top.
    queue = [(cost(index), index) for index in among]
    heapq.heapify(queue)
    chosen: list[int] = []
    while queue and len(chosen) < number:
        listed_cost, index = heapq.heappop(queue)
        if cost(index) > listed_cost:
            heapq.heappush(queue, (cost(index), index))
            continue
        chosen.append(index)
        for file in work[index].files:
            user_counts.pop(file, None)
    return chosen
