"""What a stage depends on, by what the next warm does."""

import io
import json
import os
import sys
import zipfile
from posixpath import normpath

import pytest

from studio import SHARED, Studio

CASES_FILE = SHARED / "stages/dependency-cases.json"
LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
MESH = '#usda 1.0\n(defaultPrim = "M")\ndef Mesh "M" {\npoint3f[] points = [(%d, 0, 0)]\n}\n'
ONE, TWO = MESH % 1, MESH % 2


def layer(body, meta=""):
    return f'#usda 1.0\n(defaultPrim = "P"\n{meta})\n{body}\n'


def refers(path, meta="", arc="references"):
    return layer(f'def "P" ({arc} = @{path}@) {{}}', meta)


def textured(path):
    return layer(f'def Material "P" {{\ndef Shader "T" {{\nasset inputs:file = @{path}@\n}}\n}}')


def variants(first, second):
    body = f'variantSet "v" = {{\n"a" (references = @{first}@) {{}}\n"b" (references = @{second}@) {{}}\n}}'
    return layer(f'def "P" (variants = {{string v = "a"}}\nprepend variantSets = "v") {{\n{body}\n}}')


def clips(template):
    info = f'string primPath = "/M"\nstring templateAssetPath = "{template}"\n'
    info += "double templateStartTime = 1\ndouble templateEndTime = 2\ndouble templateStride = 1"
    return layer(f'def "P" (clips = {{dictionary default = {{{info}}}}}) {{}}')


def sampled(path, specifier="def"):
    return f'{specifier} "M" {{\nasset file.timeSamples = {{1: @{path}@}}\n}}'


def with_file_attribute(stage):
    """Clips give values only to the attributes that the prim declares."""
    return stage.replace("{}\n", "{\nasset file\n}\n")


def explicit_clips(path, specifier="def"):
    info = f'string primPath = "/M"\nasset[] assetPaths = [@{path}@]\ndouble2[] active = [(1, 0)]'
    return f'{specifier} "P" (clips = {{dictionary default = {{{info}}}}}) {{\nasset file\n}}'


def search_path(folder):
    return f'[/Script/USDClasses.UsdProjectSettings]\n+DefaultResolverSearchPath=(Path="%ROOT%/{folder}")\n'


def case(stage, files=(), missing=(), changes=(), says="", **more):
    files = {normpath(f"USD/{name}"): content for name, content in {"s.usda": stage, **dict(files)}.items()}
    changes = [{normpath(f"USD/{name}"): content} for name, content in changes]
    return {"files": files, "missing": [f"USD/{name}" for name in missing], "changes": changes, "says": says, **more}


MTLX = '<materialx><!-- <input type="filename" value="no.png"/> --><xi:include href="in.mtlx"/><![x[</materialx>'
INCLUDED = (
    '<m><g fileprefix="tx/"><i type="filename" value="a&amp;<UDIM>.png"/></g><i type="filename" value="b.png"/></m>'
)
SETTINGS = "../Config/DefaultUSDCore.ini"
KIT = {"k.usda": ONE, "t.1001.png": "1", "t.png": "1", "c.1.usda": layer(sampled("./t.png"))}
CASES = {
    "a texture in a templated clip": case(
        with_file_attribute(clips("./c.#.usda")),
        {"c.1.usda": layer(sampled("./one.png")), "c.2.usda": layer(sampled("./two.png")), "one.png": "1"},
        ["two.png"],
        [("one.png", "2"), ("two.png", "1")],
    ),
    "a texture in a listed clip": case(
        layer(explicit_clips("./c.usda")), {"c.usda": layer(sampled("./t.png"))}, ["t.png"], [("t.png", "1")]
    ),
    "a texture in a clip in a package": case(
        with_file_attribute(clips("./k.usdz[c.#.usda]")),
        {"k.usdz": {"k.usda": ONE, "c.1.usda": layer(sampled("./t.png"))}},
        ["k.usdz[t.png]"],
        [("k.usdz", KIT)],
    ),
    "clips beyond the template's last frame": case(
        with_file_attribute(clips("./c.#.usda")),
        {"c.1.usda": ONE, "c.8.usda": layer(sampled("./t.png")), "c.9.usda": "#usda 1.0\ndef {"},
    ),
    "the arcs of a clip do not count": case(
        layer(explicit_clips("./c.usda")), {"c.usda": refers("./a.usda", "subLayers = [@./b.usda@]")}
    ),
    "clips replaced by stronger clips": case(
        layer(explicit_clips("./new.usda", "over"), "subLayers = [@./w.usda@]"),
        {"w.usda": layer(explicit_clips("./old.usda")), "new.usda": ONE},
    ),
    "a value replaced by stronger samples": case(
        layer(sampled("./new.vdb", "over"), "subLayers = [@./w.usda@]"),
        {"w.usda": layer('def "M" {\nasset file = @./old.vdb@\n}'), "new.vdb": "1"},
        changes=[("new.vdb", "2")],
    ),
    "samples replaced by stronger samples": case(
        layer(sampled("./new.vdb", "over"), "subLayers = [@./w.usda@]"),
        {"w.usda": layer(sampled("./old.vdb"))},
        ["new.vdb"],
    ),
    "a value replaced by stronger clips": case(
        layer(explicit_clips("./c.usda", "over"), "subLayers = [@./w.usda@]"),
        {"w.usda": layer('def "P" {\nasset file = @./old.png@\n}'), "c.usda": layer(sampled("./t.png")), "t.png": "1"},
    ),
    "a texture in an absent package": case(textured("./k.usdz[t.png]"), {}, ["k.usdz"], [("k.usdz", KIT)]),
    "tiles in an absent package": case(textured("./k.usdz[t.<UDIM>.png]"), {}, ["k.usdz"], [("k.usdz", KIT)]),
    "a layer in an absent package": case(refers("./k.usdz[k.usda]"), {}, ["k.usdz"], [("k.usdz", KIT)]),
    "clips in an absent package": case(clips("./k.usdz[c.#.usda]"), {}, ["k.usdz"], [("k.usdz", KIT)]),
    "tiles in a package that is a pointer": case(
        textured("./k.usdz[t.<UDIM>.png]"), {"k.usdz": LFS}, ["k.usdz"], [("k.usdz", KIT)], "Git LFS pointer"
    ),
    "tiles in a package inside a package": case(
        textured("./o.usdz[k.usdz[t.<UDIM>.png]]"),
        {"o.usdz": {"o.usda": ONE, "k.usdz": KIT}},
        changes=[("o.usdz", {"o.usda": ONE})],
    ),
    "a folder for a texture": case(textured("./tx"), {"tx/t.png": "1"}),
    "the project's search path is repointed": case(
        refers("lib/g.usda"),
        {SETTINGS: search_path("One"), "../One/lib/g.usda": ONE, "../Two/lib/g.usda": TWO},
        changes=[("../One/lib/g.usda", TWO), (SETTINGS, search_path("Two")), ("../Two/lib/g.usda", ONE)],
    ),
    "the project gets a search path, and a file arrives on it": case(
        refers("g.usda"), {}, ["g.usda"], [(SETTINGS, search_path("One")), ("../One/g.usda", ONE)]
    ),
    "tiles on the project's search path": case(
        textured("t.<UDIM>.png"),
        {SETTINGS: search_path("One"), "../One/t.1001.png": "1"},
        changes=[("../One/t.1002.png", "1"), (SETTINGS, None)],
    ),
    "a pointer": case(refers("./a.usd"), {"a.usd": LFS}, ["a.usd"], [("a.usd", ONE)], "a.usd is a Git LFS pointer"),
    "an empty layer": case(
        layer("", "subLayers = [@a.usda@]"), {"a.usda": ""}, ["a.usda"], [("a.usda", ONE)], "is empty"
    ),
    "a package that is no zip": case(
        refers("./a.usdz"), {"a.usdz": "?"}, ["a.usdz"], [("a.usdz", {"a.usda": ONE})], "not a zip"
    ),
    "found by the stage's context, then shadowed": case(
        refers("./in/a.usda"), {"in/a.usda": refers("g.usda"), "g.usda": ONE}, [], [("g.usda", TWO), ("in/g.usda", ONE)]
    ),
    "arrives on the search path": case(
        refers("g.usda"),
        {},
        ["g.usda"],
        [("../Library/g.usda", ONE)],
        env={"PXR_AR_DEFAULT_SEARCH_PATH": "%ROOT%/Library"},
    ),
    "missing beside its own layer": case(
        refers("./in/a.usda"), {"in/a.usda": textured("t.png")}, ["in/t.png"], [("t.png", "1")]
    ),
    "a variable set above": case(
        refers("./a.usda", 'expressionVariables = {string V = "hi"}'),
        {
            "a.usda": textured('`"./${V}.png"`').replace('"P"\n', '"P"\nexpressionVariables = {string V = "lo"}', 1),
            "hi.png": "1",
        },
        changes=[("hi.png", None)],
    ),
    "inside a package": case(
        refers("./k.usdz"),
        {
            "k.usdz": {
                "k.usda": layer("", "subLayers = [@in/t.usda@, @c.usda@, @u.usda@]") + 'def "P" {}',
                "in/t.usda": textured("./gone.png"),
                "c.usda": clips("./c.#.usda"),
                "c.1.usda": ONE,
                "u.usda": textured("./t.<UDIM>.png").replace('"T"', '"U"'),
                "t.1001.png": "1",
            }
        },
        ["k.usdz[in/gone.png]"],
        [("k.usdz", {"k.usda": ONE})],
    ),
    "MaterialX as it is written": case(
        refers("./m.mtlx"),
        {"m.mtlx": MTLX, "in.mtlx": INCLUDED, "tx/a&1001.png": "1"},
        ["b.png"],
        [("tx/a&1002.png", "1"), ("b.png", "1"), ("in.mtlx", b"\xff<<")],
    ),
    "Unreal's own content": case(textured("/Game/Looks/MI_Rope.MI_Rope")),
    "a deleted reference": case(
        layer('over "P" (delete references = @./in/old.usda@) {}', "subLayers = [@in/w.usda@]"),
        {"in/w.usda": refers("./old.usda", arc="prepend references")},
    ),
    "a replaced reference": case(
        refers("./new.usda", "subLayers = [@w.usda@]"), {"w.usda": refers("./old.usda"), "new.usda": ONE}
    ),
    "a reference in a file that is referred to under the same name": case(
        refers("./a.usda"), {"a.usda": refers("./b.usda")}, ["b.usda"], [("b.usda", ONE)]
    ),
    "a deletion from outside the layer stack": case(
        layer('def "P" (delete references = @./b.usda@\nprepend references = @./a.usda@) {}'),
        {"a.usda": refers("./b.usda")},
        ["b.usda"],
    ),
    "a deletion of another prim of the same file": case(
        layer('over "P" (delete references = @./b.usda@</Other>) {}', "subLayers = [@w.usda@]"),
        {"w.usda": refers("./b.usda")},
        ["b.usda"],
    ),
    "an arc above the prim that is referred to": case(
        layer('def "P" (references = @./a.usda@</P/Child>) {}'),
        {"a.usda": refers("./b.usda"), "b.usda": refers("./c.usda")},
        ["c.usda"],
    ),
    "an arc of an instance whose child is referred to": case(
        layer('def "P" (references = @./a.usda@</P/Child>) {}'),
        {
            "a.usda": layer('def "P" (instanceable = true\nreferences = [@./b.usda@, @./c.usda@]) {}'),
            "b.usda": layer('def "P" {\ndef "Child" {}\n}'),
        },
        ["c.usda"],
    ),
    "an arc above a class that is inherited": case(
        refers("./a.usda"),
        {"a.usda": layer('class "K" (references = @./b.usda@) {}\ndef "P" (inherits = </K/Child>) {}')},
        ["b.usda"],
    ),
    "an arc that is authored inside an instance": case(
        layer('def "P" (instanceable = true\nreferences = @./a.usda@) {\nover "C" (references = @./b.usda@) {}\n}'),
        {"a.usda": layer('def "P" {\ndef "C" (references = @./c.usda@) {}\n}'), "c.usda": ONE},
        says="b.usda is missing, but only",
    ),
    "an arc that is authored inside an instance, above one that counts": case(
        layer('def "P" (instanceable = true\nreferences = @./a.usda@) {\nover "C" (references = @./b.usda@) {}\n}'),
        {"a.usda": layer('def "P" {\ndef "C" {\ndef "D" (references = @./c.usda@) {}\n}\n}'), "c.usda": ONE},
        says="b.usda is missing, but only",
    ),
    "a replaced texture": case(
        textured("./t.png").replace('"P"\n', '"P"\nsubLayers = [@w.usda@]', 1),
        {"w.usda": textured("./old.png"), "t.png": "1"},
    ),
    "backslashes": case(textured("tx\\w.png"), {"tx/w.png": "1"}, [], [("tx/w.png", None)]),
    "a hash sign in a name": case(
        textured("./No #2.<UDIM>.png"), {"No 72.1001.png": "1"}, ["No #2.<UDIM>.png"], [("No #2.1001.png", "1")]
    ),
    "lacking in another variant": case(
        variants("./a.usda", "./b.usda"), {"a.usda": ONE}, [], [("b.usda", ONE)], "b.usda is missing, but only"
    ),
    "broken in another variant": case(
        variants("./a.usda", "./b.usda"), {"a.usda": ONE, "b.usda": "#usda 1.0\ndef {"}, says="b.usda is not readable"
    ),
    "the state layer": case(
        ONE,
        changes=[
            ("s-UE-persistent-state.usda", refers("./a.usda")),
            ("a.usda", ONE),
            ("s-UE-persistent-state.usda", None),
        ],
    ),
}
CASES.update(
    {
        "a colon in a layer's name": case(refers("kit:a.usda"), {"kit:a.usda": ONE}, [], [("kit:a.usda", TWO)]),
        "a colon in an absent texture's name": case(textured("kit:t.png"), {}, ["kit:t.png"], [("kit:t.png", "1")]),
        "a colon in the name of a tile": case(
            textured("kit:t.<UDIM>.png"), {"kit:t.1001.png": "1"}, [], [("kit:t.1002.png", "1")]
        ),
        "a colon after one letter, in the project's own folder": case(
            textured("../k:t.png"), {"../k:t.png": "1"}, [], [("../k:t.png", "2")]
        ),
        "a colon in a MaterialX image's name": case(
            refers("./m.mtlx"),
            {"m.mtlx": '<i type="filename" value="kit:t.png"/>', "kit:t.png": "1"},
            changes=[("kit:t.png", "2")],
        ),
    }
)
if CASES_FILE.exists():
    CASES.update(json.loads(CASES_FILE.read_text()))


def packed(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as package:
        for name, content in members.items():
            package.writestr(name, packed(content) if isinstance(content, dict) else content)
    return stream.getvalue()


def write(studio, contents, restart=True):
    for name, content in contents.items():
        if content is None:
            (studio.root / name).unlink()
        elif isinstance(content, dict):
            studio.write(name, packed(content))
        elif isinstance(content, str):
            studio.write(name, content.replace("%ROOT%", studio.root.as_posix()))
        else:
            studio.write(name, content)
    # The engine reads its search path only when it starts.
    if restart and any(name.startswith("Config/") for name in contents):
        studio.editor.restart()


@pytest.mark.parametrize("unreal_version", ["5.8"])
@pytest.mark.parametrize("name", CASES)
def test_a_stage_lists_what_it_misses_settles_and_notices_each_change(unreal_editor, monkeypatch, name):
    if "colon" in name and sys.platform == "win32":
        pytest.skip("a file name on Windows cannot hold a colon")
    case, studio = CASES[name], Studio(unreal_editor)
    stage = case.get("stage", "USD/s.usda")
    if "env" in case:
        for variable, value in case["env"].items():
            monkeypatch.setenv(variable, value.replace("%ROOT%", str(studio.root)))
        # The engine reads USD's search path when it starts.
        unreal_editor.restart()

    def warm():
        return studio.cache.warm(stage).to_json()["stages"][0]

    write(studio, case["files"])
    first = warm()
    assert (first["outcome"], first["error"]) == ("warmed", "")
    assert case.get("missing", []) in (first["missing"], None)
    assert case.get("says", "") in str(first["warnings"])
    assert warm()["outcome"] == "unchanged"
    for change in case.get("changes", ()):
        write(studio, change)
        assert [warm()["outcome"], warm()["outcome"]] == ["warmed", "unchanged"], change


@pytest.mark.parametrize("unreal_version", ["5.8"])
@pytest.mark.parametrize("path", ["g.usda", "t.<UDIM>.png"])
def test_a_search_path_that_the_editor_has_not_read_yet_never_passes_for_unchanged(studio, path):
    library = {f"{folder}/{name}": ONE for folder in ("One", "Two") for name in ("g.usda", "t.1001.png")}
    write(studio, {**library, "USD/s.usda": textured(path), "Config/DefaultUSDCore.ini": search_path("One")})
    studio.cache.warm("USD/s.usda")
    write(studio, {"Config/DefaultUSDCore.ini": search_path("Two")}, restart=False)
    assert "restart the editor" in str(studio.cache.warm("USD/s.usda").stages[0].warnings)
    write(studio, {"Config/DefaultUSDCore.ini": search_path("Two")})
    assert [studio.cache.warm("USD/s.usda").stages[0].outcome for _ in range(2)] == ["warmed", "unchanged"]


@pytest.mark.parametrize("unreal_version", ["5.8"])
def test_a_stage_that_does_not_use_the_search_path_does_not_depend_on_it(studio):
    write(studio, {"USD/s.usda": refers("g.usda"), "USD/g.usda": ONE})
    studio.cache.warm("USD/s.usda")
    write(studio, {"Config/DefaultUSDCore.ini": search_path("One")})
    assert studio.cache.warm("USD/s.usda").stages[0].outcome == "unchanged"


@pytest.mark.parametrize("unreal_version", ["5.8"])
@pytest.mark.parametrize("stage", [clips("./c.#.usda"), layer(explicit_clips("./c.1.usda"))], ids=["template", "list"])
def test_a_clip_that_usd_cannot_open_is_named_with_its_cause(studio, stage):
    write(studio, {"USD/s.usda": stage, "USD/c.1.usda": LFS})
    assert "USD/c.1.usda is a Git LFS pointer" in studio.cache.warm("USD/s.usda").stages[0].error


@pytest.mark.parametrize("unreal_version", ["5.8"])
def test_a_uri_is_never_taken_for_a_missing_file(studio):
    write(studio, {"USD/s.usda": textured("ayon://show/crate")})
    results = [studio.cache.warm("USD/s.usda").stages[0] for _ in range(2)]
    assert [(result.outcome, list(result.missing)) for result in results] == [("warmed", [])] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such file name")
@pytest.mark.parametrize("unreal_version", ["5.8"])
def test_a_name_that_is_not_utf_8_fails_its_own_stage_only(studio):
    studio.write(os.fsdecode(b"USD/caf\xe9.usda"), ONE)
    studio.write("USD/inner.usda", textured("./caf?.png").encode().replace(b"?", b"\xe9"))
    studio.stage("a")
    good, odd, _ = studio.cache.warm("USD/*.usda").stages
    assert (good.outcome, "not UTF-8" in odd.error) == ("warmed", True)
