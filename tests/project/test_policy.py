import contextlib
import random
from datetime import timedelta

import pytest

import usd_cache_persistence as ucp
from harbour import SECTION, SETTINGS
from studio import run_json, run_ucp
from usd_cache_persistence.commands.cache import pin, unpin
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import CachePolicy, Policy, WorldPolicy

FILE = "Config/DefaultUSDCachePersistence.ini"
CLEAN = """; Größe
[Cache]
MaxSize=1.5 GB
MaxAge=30d
+Stages=USD/*.usd
+Stages=dropped.usd
-Stages=dropped.usd
+PinnedStages=USD/Hero.usda
+PruneAlso=adopted, edited

[Cache /Game/Shots]
MaxSize=2GiB

[World]
KeepLast=3"""
SAVED_AS = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "cp1252": CLEAN.encode("cp1252"),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "case": CLEAN.replace("[Cache", "[CACHE")
    .replace("Max", "mAX")
    .replace("GB", "gb")
    .replace("Stages", "STAGES")
    .encode(),
    "spaces": CLEAN.replace("=", " = ").replace("\n", " \t\n  ").replace("USD/", "USD\\").encode(),
    "comments": CLEAN.replace("30d", "30d ; a month").replace("USD/Hero.usda", '"USD/Hero.usda" # ours').encode(),
}


def load(project):
    return Policy(Project.at(project.root / "Game.uproject"))


def edit(verb, project, target, cache=None):
    return Context(lambda: Project.at(project.root / "Game.uproject")).run(verb.Request.of(cache=cache, target=target))


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_reads_the_same_and_a_pin_changes_one_line(project, form):
    file = project.write(FILE, SAVED_AS[form])
    policy = load(project)
    month, also = timedelta(30), ("adopted", "edited")
    expected = CachePolicy(1_500_000_000, month, also, stages=("USD/*.usd",), pinned_stages=("USD/Hero.usda",))
    assert policy.for_cache("/Game/UsdAssetCache") == expected
    assert policy.for_cache("/game/shots") == CachePolicy(2 * 1024**3, month)
    assert policy.world == WorldPolicy(keep_last=3)
    stage = project.stage("a", file="Bühne; 2")
    edit(pin, project, stage)
    after = load(project)
    assert after.for_cache("/Game/UsdAssetCache").pinned_stages == ("USD/Hero.usda", stage)
    assert [line for line in after.ini.lines if "Bühne" not in line] == policy.ini.lines
    assert not edit(pin, project, stage.upper()).changed_files
    edit(unpin, project, stage)
    assert file.read_bytes() == SAVED_AS[form]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("MaxSise=1GB", "unknown key MaxSise. Did you mean MaxSize?"),
        ("KeepLast=1", "Did you mean KeepLast in [World]?"),
        ("MaxSize=20", "'20' is not a size"),
        ("MaxSize=1,5GB", "not a size"),
        ("MaxSize=-1GB", "not a size"),
        ("MaxAge=soon", "not a duration"),
        ("+PruneAlso=adoptd", "Did you mean adopted?"),
        ("+Maps=Harbour", "not an asset path"),
        ("PinnedStages=b.usd", "Write +PinnedStages="),
        ("[Cahce]", "Did you mean [Cache]?"),
        ("MaxSize 1GB", "neither [Section] nor Key=Value"),
    ],
)
def test_a_mistake_is_named_with_file_and_line(project, line, message):
    file = project.policy("+PinnedStages=a.usd", line)
    with pytest.raises(ucp.UsageError) as caught:
        load(project)
    assert str(caught.value).startswith(f"{file}:3: ")
    assert message in str(caught.value)


def test_pinning_needs_no_engine_creates_the_file_and_keeps_caches_apart(project):
    assert run_json("cache", "pin", project.stage("a"), cwd=project.root)["changed_files"] == [str(project.root / FILE)]
    edit(pin, project, "Texture2D'/Game/UsdAssets/T_*'", cache="/Game/Shots.Shots")
    text = "[Cache]\n+PinnedStages=USD/a.usda\n\n[Cache /Game/Shots]\n+PinnedAssets=/Game/UsdAssets/T_*\n"
    assert (project.root / FILE).read_text() == text
    with pytest.raises(ucp.UcpError, match="pinned by the pattern"):
        edit(unpin, project, "/Game/UsdAssets/T_a", cache="/Game/Shots")
    with pytest.raises(ucp.UsageError, match="matches no stage"):
        edit(pin, project, "USD/typo.usda")


def test_a_read_only_policy_file_is_left_alone(project):
    file = project.policy()
    file.chmod(0o444)
    process = run_ucp("cache", "pin", project.stage("a"), cwd=project.root)
    assert (process.returncode, file.read_text()) == (1, "[Cache]\n")
    assert "read-only" in process.stderr
    assert "Traceback" not in process.stderr


def test_a_file_past_the_limit_is_refused(project):
    project.write(FILE, ";" * 4_000_001)
    with pytest.raises(ucp.UsageError, match="larger than 4 MB"):
        load(project)


def test_fuzzed_ini_files_give_only_our_own_errors(project):
    dice, read = random.Random(3), 0
    pieces = [*(bytes([byte]) for byte in b'()",=[]\\\n+-!.;:\0\xff'), b"9" * 30, b"(" * 50, b"\xef\xbb\xbf", b""]
    seeds = {FILE: CLEAN, "Config/DefaultEngine.ini": "\n".join((SECTION, *SETTINGS.values()))}
    for _ in range(700):
        for name, seed in seeds.items():
            data = bytearray(seed.encode())
            for _ in range(dice.randint(1, 5)):
                at = dice.randrange(len(data))
                data[at : at + dice.randint(0, 3)] = dice.choice(pieces)
            project.write(name, bytes(data))
        for reader in (lambda: load(project), ucp.open_snapshots(project.root).lint):
            with contextlib.suppress(ucp.UsageError):
                read += bool(reader())
    assert 300 < read < 1400
