"""The tutorials run from start to end on the headless engine, and print what they show."""

import pytest

import manual


def test_the_cache_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual.follow("docs/tutorial-cache.md", monkeypatch)


@pytest.mark.parametrize(
    ("shown", "fits"),
    [
        ("Removed 2 entries, 4 kB.\nDone.\n", True),
        ("...\nDone.\n", True),
        ("Removed 3 entries, 9.1 kB.\nDone.\n", False),
        ("Done.\n", False),
        ("", False),
    ],
)
def test_only_sizes_and_the_like_may_differ_from_a_page(shown, fits):
    assert manual.matches(shown, "Removed 2 entries,  9.1 kB.\nDone.") == fits
