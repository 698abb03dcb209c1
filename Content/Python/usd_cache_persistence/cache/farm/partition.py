"""Sharing stages out among shards, so that no two generate the same asset. Plain data in, plain data out."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Collection, Iterable, Sequence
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
    sharing = _Sharing(work)
    seconds = [each.seconds for each in work]
    first: list[int] = []
    best = Partition([], [])
    best_seconds = float("inf")
    # Each round looks at all the work, so the rounds must be few. One may send a twentieth of a shard's stages first,
    # which hardly delays the job, and later half as many again as have gone first.
    smallest_step = max(1, len(work) // shards // 20)
    while True:
        groups = [_Group(_seconds(seconds, stages), stages) for stages in sharing.groups(without=first)]
        longest, shares = _share_out(groups, shards)
        spent = _seconds(seconds, first)
        if spent + longest < best_seconds:
            best = Partition(list(first), shares)
            best_seconds = spent + longest
        even_share = sum(group.seconds for group in groups) / shards
        too_large = [group.stages for group in groups if len(group.stages) > 1 and group.seconds > even_share]
        if not too_large or spent + even_share >= best_seconds:
            return best
        step = max(smallest_step, len(first) // 2)
        first += sharing.take_most_shared(itertools.chain(*too_large), seconds, step)


class _Group(NamedTuple):
    """Stages that have to stay together."""

    seconds: float
    stages: list[int]


def _seconds(seconds: Sequence[float], stages: Iterable[int]) -> float:
    return sum([seconds[stage] for stage in stages])


def _share_out(groups: list[_Group], shards: int) -> tuple[float, list[list[int]]]:
    """Give each group, the largest first, to the shard that has least. Returns the longest shard's time too."""
    loads = [(0.0, shard) for shard in range(shards)]
    shares: list[list[int]] = [[] for _ in range(shards)]
    for group in sorted(groups, key=lambda group: group.seconds, reverse=True):
        load, shard = loads[0]
        heapq.heapreplace(loads, (load + group.seconds, shard))
        shares[shard] += group.stages
    return max(loads)[0], [sorted(share) for share in shares]


class _Sharing:
    """Which stages share which files. Both go by number, because every round follows each link between them."""

    def __init__(self, work: Sequence[Work]) -> None:
        users: dict[str, list[int]] = {}
        for stage, each in enumerate(work):
            for name in each.files:
                users.setdefault(name, []).append(stage)
        self._users = [stages for stages in users.values() if len(stages) > 1]
        self._files: list[list[int]] = [[] for _ in work]
        for file, stages in enumerate(self._users):
            for stage in stages:
                self._files[stage].append(file)
        # For each file, how many other stages are freed by a stage that warms it first. It is 0 once one has.
        self._freed_by = [len(stages) - 1 for stages in self._users]

    def groups(self, without: Iterable[int]) -> list[list[int]]:
        """Group the stages that share a file which has not been warmed first, directly or through others."""
        is_grouped = [False] * len(self._files)
        for stage in without:
            is_grouped[stage] = True
        is_to_follow = list(map(bool, self._freed_by))
        groups = []
        for start in reversed(range(len(self._files))):
            if not is_grouped[start]:
                groups.append(self._group_from(start, is_grouped, is_to_follow))
        return groups

    def _group_from(self, start: int, is_grouped: list[bool], is_to_follow: list[bool]) -> list[int]:
        is_grouped[start] = True
        group = [start]
        # The group grows as it is walked, and no file is followed twice.
        for stage in group:
            for file in self._files[stage]:
                if not is_to_follow[file]:
                    continue
                is_to_follow[file] = False
                for other in self._users[file]:
                    if not is_grouped[other]:
                        is_grouped[other] = True
                        group.append(other)
        return group

    def take_most_shared(self, among: Iterable[int], seconds: Sequence[float], most: int) -> list[int]:
        """Choose the stages that free the most others for the time that they take, and count their files as warmed."""

        def cost(stage: int) -> float:
            return -sum([self._freed_by[file] for file in self._files[stage]]) / seconds[stage]

        # Choosing one stage only ever makes the others less useful, so a cost is worked out again only at the top.
        queue = [(cost(stage), stage) for stage in sorted(among)]
        heapq.heapify(queue)
        chosen: list[int] = []
        while queue and len(chosen) < most:
            listed_cost, stage = heapq.heappop(queue)
            cost_now = cost(stage)
            if not cost_now:
                continue
            if cost_now > listed_cost:
                heapq.heappush(queue, (cost_now, stage))
                continue
            chosen.append(stage)
            for file in self._files[stage]:
                self._freed_by[file] = 0
        return chosen
