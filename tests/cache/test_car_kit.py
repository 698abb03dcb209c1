import shutil

import pytest

from studio import SHARED, run_json

KIT = SHARED / "stages" / "car-kit"


@pytest.mark.skipif(not KIT.is_dir(), reason="the USD Mini Car Kit is not at hand")
@pytest.mark.parametrize("version", ["5.4", "5.8"])
@pytest.mark.slow
def test_the_main_job_on_real_stages_with_each_step_a_new_process(project, version):
    shutil.copytree(KIT, project.root / "kit", copy_function=shutil.copyfile)

    def cache(*words):
        return run_json("--headless", version, "cache", *words, cwd=project.root)

    def warm():
        return {
            stage["stage"].split("/")[3]: stage["outcome"]
            for stage in cache("warm", "kit/**/*FullAsset.usda")["stages"]
        }

    assert list(warm().values()) == ["warmed"] * 7
    first = cache("list")["entries"]
    for kind in ("Texture2D", "MaterialInstanceConstant"):
        shared = [entry for entry in first if entry["class"] == kind]
        assert 0 < len(shared) <= len(list(KIT.glob("materials/*")))
        assert max(len(entry["stages"]) for entry in shared) == 7
    assert list(warm().values()) == ["unchanged"] * 7

    geometry = project.root / "kit/assets/vehicles/sedan/geo/sedanGeo.usda"
    geometry.write_bytes(geometry.read_bytes().replace(b"points = [(-2.275,", b"points = [(-2.5,"))
    assert [name for name, outcome in warm().items() if outcome == "warmed"] == ["sedan"]

    (removed,) = cache("prune", "--apply")["remove"]
    (old,) = (entry for entry in first if entry["hash"] == removed["hash"])
    assert (removed["reason"], old["class"]) == ("superseded", "StaticMesh")
    assert old["stages"] == ["kit/assets/vehicles/sedan/asset/sedanFullAsset.usda"]
    assert old not in cache("list")["entries"]
    cache("undo")
    assert old in cache("list")["entries"]
    assert {file.name for file in project.root.iterdir()} == {"Game.uproject", "kit", "Saved"}
    assert [file.name for file in (project.root / "Saved").iterdir()] == ["Headless"]
