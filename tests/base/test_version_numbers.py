import pytest

from usd_cache_persistence.base.versions import version_numbers


@pytest.mark.parametrize(
    ("version", "numbers"),
    [
        ("0.2.1", (0, 2, 1)),
        ("5.8", (5, 8, 0)),
        ("5", (5, 0, 0)),
        (" v1.2 ", (1, 2, 0)),
        ("1.2.3.4", (1, 2, 3)),
        ("", (0, 0, 0)),
        ("unknown", (0, 0, 0)),
    ],
)
def test_a_version_is_three_numbers(version, numbers):
    assert version_numbers(version) == numbers


@pytest.mark.parametrize("version", ["5.9-preview", "5.9-beta2", "5.9rc1", "5.9.0-4417+++UE5+Release-5.9", "5.9.dev3"])
def test_a_suffix_neither_hides_a_number_nor_adds_one(version):
    assert version_numbers(version) == (5, 9, 0)


def test_versions_compare_as_numbers_and_not_as_text():
    assert version_numbers("5.10") > version_numbers("5.8")
