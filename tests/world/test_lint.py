import json

import pytest

import usd_cache_persistence as ucp
from harbour import BARREL, SECTION, SETTINGS, WINCH
from studio import SHARED, latest, run_ucp
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.world.settings import SettingsFile

SAMPLE = SHARED / "config" / "DefaultEngine.ini"


def lint(project, content, enabled=True):
    project.write("Game.uproject", json.dumps({"Plugins": [{"Name": "LevelStreamingPersistence", "Enabled": enabled}]}))
    project.write("Config/DefaultEngine.ini", content)
    return ucp.open_snapshots(project.root).lint().findings


@pytest.mark.skipif(not SAMPLE.exists(), reason="the sample settings are not at hand")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_as_the_editor_writes_them_give_no_finding(project, encoding):
    assert lint(project, SAMPLE.read_text().replace("\n", "\r\n").encode(encoding)) == []


@pytest.mark.parametrize(
    ("line", "severity", "message"),
    [
        ('+Properties=(Path="/Script/A.B.Count")', "error", "malformed"),
        ('+Properties=(Path="/Script/A.B:Pose.X")', "error", "Write /Script/A.B:Pose."),
        ('+Properties=(Path="/Game/BP_A.BP_A:Count")', "error", "Write /Game/BP_A.BP_A_C."),
        ('+Properties=(Path="/Script/A.B:C",OuterClassFilter=("/Game/BP_A"))', "error", "Write /Game/BP_A.BP_A_C."),
        ('+Properties=(Path="/Script/A.B:C",bIsPubic=True)', "error", "Did you mean bIsPublic?"),
        ('+Properties=(Path="/Script/A.B:C"', "error", "not closed"),
        ("+Properties=" + "(" * 40 + ")" * 40, "error", "more than 32 deep"),
        ('Properties=(Path="/Script/A.B:C")', "error", "Write +Properties="),
        ("+RuntimeRespawnedActorClasses=Barrel", "error", "not a class path"),
        (f" {SECTION}", "error", "ignores the header"),
        (f"{SECTION} ; ours", "error", "ignores the header"),
        ("bIncludePersistantLevel=True", "error", "Did you mean bIncludePersistentLevel?"),
        ("bCanRemoveActorsBeforeBeginPlay=Maybe", "error", "not a boolean"),
        ("[/Script/LevelStreamingPersistance.LevelStreamingPersistanceSettings]", "error", f"Write {SECTION}"),
        (SETTINGS["rope"].replace("False", "True"), "warning", "duplicate of line 6"),
        (f'+RuntimeRespawnedActorClasses="{BARREL.lower()}"', "warning", "duplicate of line 3"),
    ],
)
def test_each_mistake_is_reported_with_its_line(project, line, severity, message):
    (finding,) = lint(project, "\n".join((SECTION, *SETTINGS.values(), line)))
    assert (finding.severity, finding.line) == (severity, 10)
    assert finding.file.endswith("DefaultEngine.ini")
    assert message in finding.message


def test_mistakes_of_the_whole(project):
    (finding,) = lint(project, "\n".join((SECTION, SETTINGS["destroy"], "bPersistAllActorDestruction=Yes")))
    assert (finding.line, "has no effect" in finding.message) == (2, True)
    nothing, disabled = lint(project, "", enabled=False)
    assert "Nothing is configured" in nothing.message
    assert disabled.file.endswith("Game.uproject")
    assert run_ucp("world", "lint", cwd=project.root).returncode == 1


@latest
def test_in_the_editor_classes_and_properties_are_resolved(harbour):
    assert harbour.world.lint().findings == []
    harbour.settings(f'+Properties=(Path="{WINCH}:Rope")', "+RuntimeRespawnedActorClasses=/Script/Harbour.Dinghy")
    harbour.restart()
    assert ucp.open_snapshots(harbour.root).lint().ok
    assert [finding.line for finding in harbour.world.lint().findings] == [10, 11]


def test_the_settings_are_read_as_the_engine_reads_them(project):
    lines = [
        "bIncludePersistentLevel=True // note",
        '+RuntimeRespawnedActorClasses="/A//B"',
        ".RuntimeRespawnedActorClasses=/C",
    ]
    lines += [
        ".RuntimeRespawnedActorClasses=/C",
        "-RuntimeRespawnedActorClasses=/C",
        "+PersistedActorDestructionAllowList=/D",
    ]
    lines += [
        "^PersistedActorDestructionAllowList=",
        '+Properties=(Path="/E:F",\\',
        "bIsPublic=True)",
        "+Properties={(Path=",
        '"/G:H")}',
    ]
    project.write("Config/DefaultEngine.ini", "\r\n".join((SECTION, *lines)))
    found = SettingsFile(Project.at(project.root / "Game.uproject")).settings
    assert (found.includes_persistent_level, found.respawned, found.allow_list) == (True, ["/A//B", "/C"], [])
    assert [(rule.path, rule.public) for rule in found.properties] == [("/E:F", True), ("/G:H", False)]
