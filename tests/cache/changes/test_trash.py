import os
from datetime import datetime, timedelta, timezone

import pytest

import usd_cache_persistence as ucp
from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.changes.journal import Trashed
from usd_cache_persistence.cache.changes.trash import Bin, Trash

NOW, WEEK = datetime.now(timezone.utc) + timedelta(days=100), timedelta(days=7)


@pytest.fixture
def trash(tmp_path):
    return Trash(tmp_path / "trash" / "cache")


def fill(trash, days=0, finished=True, witnesses=()):
    bin = trash.new_bin(NOW - timedelta(days), witnesses)
    storage.write_bytes(bin.folder / "copy", b"12345")
    bin.journal.entries = [Trashed("h", "/Game/A.A", "superseded", "copy", storage.digest_of(bin.folder / "copy"))]
    bin.journal.finished = finished
    bin.write()
    return bin


def names(trash):
    return sorted(int(folder.name) for folder in trash.folder.glob("0*"))


def test_bins_are_numbered_on_across_all_caches_and_read_back_whole(trash):
    other = Trash(trash.folder.with_name("other"))
    assert trash.size() == 0
    (trash.folder / "notes").mkdir(parents=True)
    bins = [fill(other if number == 4 else trash) for number in range(1, 12)]
    assert (names(trash), names(other)) == ([1, 2, 3, *range(5, 12)], [4])
    assert [Bin.open(bin.folder) for bin in bins] == bins
    assert trash.size() == sum(file.stat().st_size for file in trash.folder.glob("*/*"))


def test_a_new_bin_counts_as_interrupted_until_it_is_closed(trash):
    assert trash.new_bin(NOW).journal.finished is False


def test_only_settled_bins_past_the_age_expire(trash):
    damaged, _, _, _, spare, _ = (fill(trash, *each) for each in ([9], [8], [7], [9, False], [9], [9, False]))
    (damaged.folder / "journal.json").write_text("{")
    trash.expire(NOW, WEEK, [spare.folder])
    assert names(trash) == [1, 3, 5, 6]
    trash.expire(NOW, WEEK)
    assert names(trash) == [1, 3, 6]


def dated(file, moment):
    file.write_text("")
    os.utime(file, (moment.timestamp(),) * 2)
    return file


def test_a_bin_made_under_a_slow_clock_has_its_full_time_once_the_clock_is_right(trash, tmp_path):
    witnesses = [dated(tmp_path / "recent", NOW - timedelta(20)), dated(tmp_path / "absurd", NOW + timedelta(9000))]
    fill(trash, days=50, witnesses=[*witnesses, tmp_path / "absent"])
    assert trash.expired(NOW, WEEK) == {}
    assert trash.expire(NOW, WEEK) == {}
    assert trash.expire(NOW + WEEK, WEEK) == {}
    assert len(trash.expire(NOW + WEEK + timedelta(seconds=1), WEEK)) == 1


def test_a_file_that_is_dated_far_ahead_does_not_keep_the_trash_for_ever(trash, tmp_path):
    fill(trash, days=8, witnesses=[dated(tmp_path / "absurd", NOW + timedelta(9000))])
    assert len(trash.expire(NOW, WEEK)) == 1


def test_a_copy_that_changed_or_went_is_never_put_back(trash):
    bin = fill(trash)
    (entry,) = bin.journal.entries
    file = bin.verified(entry.copy, entry.digest)
    for damage in (lambda: file.write_bytes(b"54321"), file.unlink):
        damage()
        with pytest.raises(ucp.DamagedError, match="missing or damaged"):
            bin.verified(entry.copy, entry.digest)


@pytest.mark.parametrize("text", ["{", '{"format": 1}', '{"format": 1, "created": "soon", "entries": []}'])
def test_a_damaged_journal_says_where_the_files_are(trash, text):
    folder = fill(trash).folder
    (folder / "journal.json").write_text(text)
    with pytest.raises(ucp.DamagedError, match="in the same folder"):
        Bin.open(folder)
