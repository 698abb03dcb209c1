"""Sharing many stages out among shards."""

import random

import pytest

from usd_cache_persistence.cache.farm.partition import Work, partition


@pytest.mark.parametrize("stages", [3, 40, 2000])
def test_each_stage_is_warmed_once_and_no_two_shards_share_a_cold_file(stages):
    dice = random.Random(stages)
    work = [Work(dice.uniform(1, 9), {f"look{dice.randrange(stages)}" for _ in range(3)}) for _ in range(stages)]
    first, shares = partition(work, 8)
    assert sorted(stage for share in (first, *shares) for stage in share) == list(range(stages))
    warmed_first = {file for stage in first for file in work[stage].files}
    cold_files = [{file for stage in share for file in work[stage].files} - warmed_first for share in shares]
    assert sum(map(len, cold_files)) == len(set().union(*cold_files))


def test_one_stage_goes_first_for_a_library_however_many_share_it():
    first, shares = partition([Work(1, {"library", f"own{number}"}) for number in range(2001)], 4)
    assert (len(first), [len(share) for share in shares]) == (1, [500] * 4)
