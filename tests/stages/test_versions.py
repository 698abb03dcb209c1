import pytest

from usd_cache_persistence.stages.versions import latest_versions


@pytest.mark.parametrize(
    ("names", "latest"),
    [
        (["h_v9.usd", "h_v10.usd", "h_v2.usd"], {"h_v10.usd"}),
        (["s010_v3.usd", "s020_v1.usd", "s010_V02.usda"], {"s010_v3.usd", "s020_v1.usd"}),
        (["v9/h.usd", "v10/h.usd"], {"v10/h.usd"}),
        (["h_v1.9.usd", "h_v1.10.usd"], {"h_v1.10.usd"}),
        (["h.009.usd", "h.010.usd", "h.010.usda"], {"h.010.usd", "h.010.usda"}),
    ],
)
def test_versions_compare_as_numbers_within_a_family(names, latest):
    assert set(latest_versions(names).values()) == latest
