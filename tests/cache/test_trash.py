from datetime import datetime, timedelta, timezone

import pytest

import usd_cache_persistence as ucp
from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.trash import Trash, Trashed

NOW, WEEK = datetime(2026, 6, 30, tzinfo=timezone.utc), timedelta(days=7)


def fill(trash, days=0, finished=True):
    bin = trash.new_bin(NOW - timedelta(days))
    storage.write_bytes(bin.folder / "copy", b"12345")
    bin.journal.entries = [Trashed("h", "/Game/A.A", "superseded", "copy", storage.digest_of(bin.folder / "copy"))]
    bin.journal.finished = finished
    bin.write()
    return bin


def names(trash):
    return sorted(int(folder.name) for folder in trash.folder.glob("0*"))


def test_bins_are_numbered_on_and_the_latest_with_a_journal_reads_back_whole(tmp_path):
    trash = Trash(tmp_path)
    assert (trash.latest(), trash.size()) == (None, 0)
    (tmp_path / "notes").mkdir()
    bins = [fill(trash) for _ in range(11)]
    assert (names(trash), trash.latest()) == (list(range(1, 12)), bins[-1])
    (bins[-1].folder / "journal.json").unlink()
    assert trash.latest() == bins[-2]
    assert trash.size() == sum(file.stat().st_size for file in tmp_path.glob("*/*"))


def test_a_new_bin_counts_as_interrupted_until_it_is_closed(tmp_path):
    assert Trash(tmp_path).new_bin(NOW).journal.finished is False


def test_only_settled_bins_past_the_age_expire(tmp_path):
    trash = Trash(tmp_path)
    damaged, _, _, _, spare, _ = (fill(trash, *each) for each in ([9], [8], [7], [9, False], [9], [9, False]))
    (damaged.folder / "journal.json").write_text("{")
    trash.expire(NOW, WEEK, spare)
    assert names(trash) == [1, 3, 5, 6]
    trash.expire(NOW, WEEK)
    assert names(trash) == [1, 3, 6]


def test_a_copy_that_changed_or_went_is_never_put_back(tmp_path):
    bin = fill(Trash(tmp_path))
    (entry,) = bin.journal.entries
    file = bin.verified(entry.copy, entry.digest)
    for damage in (lambda: file.write_bytes(b"54321"), file.unlink):
        damage()
        with pytest.raises(ucp.DamagedError, match="missing or damaged"):
            bin.verified(entry.copy, entry.digest)


@pytest.mark.parametrize("text", ["{", '{"format": 1}', '{"format": 1, "created": "soon", "entries": []}'])
def test_a_damaged_journal_says_where_the_files_are(tmp_path, text):
    (fill(Trash(tmp_path)).folder / "journal.json").write_text(text)
    with pytest.raises(ucp.DamagedError, match="beside it"):
        Trash(tmp_path).latest()
