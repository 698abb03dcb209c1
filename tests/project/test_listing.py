import pytest

from usd_cache_persistence.project.listing import list_folder


@pytest.mark.parametrize("other", ["Notes.txt", "Big.UASSET", "Level.umap", "Old.uasset.bak", "Below/Inner.uasset"])
def test_a_folder_is_listed_rightly_when_it_holds_more_than_assets(tmp_path, other):
    for name in ("A.uasset", other):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    listing = list_folder(str(tmp_path))
    packages = ["A.uasset", other] if other in ("Big.UASSET", "Level.umap") else ["A.uasset"]
    assert {file: mark[0] for file, mark in zip(listing.files, listing.marks)} == {name: len(name) for name in packages}
    assert listing.subfolders == (["Below"] if "/" in other else [])
