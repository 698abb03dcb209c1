from datetime import timedelta

import pytest

from usd_cache_persistence.base.units import parse_duration, parse_size


@pytest.mark.parametrize(("text", "size"), [("500MB", 5 * 10**8), ("1.1 kB", 1100), ("1KiB", 1024), ("0", 0), (12, 12)])
def test_sizes_are_decimal(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize(
    ("text", "seconds"), [("45s", 45), ("2 min", 120), ("3m", 180), ("1 Hour", 3600), ("2 weeks", 14 * 86400), ("0", 0)]
)
def test_durations_read_as_people_write_them(text, seconds):
    assert parse_duration(text) == timedelta(seconds=seconds)
