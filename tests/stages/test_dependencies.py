"""What a stage depends on, by what the next warm does."""

import io
import json
import os
import sys
import zipfile

import pytest

from studio import SHARED, Studio, run_json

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


def case(stage, files=(), missing=(), changes=(), says="", **more):
    files = {f"USD/{name}": content for name, content in {"s.usda": stage, **dict(files)}.items()}
    changes = [{f"USD/{name}": content} for name, content in changes]
    return {"files": files, "missing": [f"USD/{name}" for name in missing], "changes": changes, "says": says, **more}


MTLX = '<materialx><!-- <input type="filename" value="no.png"/> --><xi:include href="in.mtlx"/><![x[</materialx>'
INCLUDED = (
    '<m><g fileprefix="tx/"><i type="filename" value="a&amp;<UDIM>.png"/></g><i type="filename" value="b.png"/></m>'
)
CASES = {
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
if CASES_FILE.exists():
    CASES.update(json.loads(CASES_FILE.read_text()))


def write(files, contents):
    for name, content in contents.items():
        if isinstance(content, dict):
            with zipfile.ZipFile(stream := io.BytesIO(), "w") as package:
                for member, text in content.items():
                    package.writestr(member, text)
            content = stream.getvalue()
        (files.root / name).unlink() if content is None else files.write(name, content)


@pytest.mark.parametrize("unreal_version", ["5.8"])
@pytest.mark.parametrize("name", CASES)
def test_a_stage_lists_what_it_misses_settles_and_notices_each_change(unreal_editor, name):
    case, studio = CASES[name], Studio(unreal_editor)
    stage, env = (
        case.get("stage", "USD/s.usda"),
        {k: v.replace("%ROOT%", str(studio.root)) for k, v in case.get("env", {}).items()},
    )

    def warm():
        # USD reads its search path when it starts.
        result = run_json("--headless", "5.8", "cache", "warm", stage, cwd=studio.root, env=env) if env else None
        return (result or studio.cache.warm(stage).to_json())["stages"][0]

    write(studio, case["files"])
    first = warm()
    assert (first["outcome"], first["error"]) == ("warmed", "")
    assert case.get("missing", []) in (first["missing"], None)
    assert case.get("says", "") in str(first["warnings"])
    assert warm()["outcome"] == "unchanged"
    for change in case.get("changes", ()):
        write(studio, change)
        assert [warm()["outcome"], warm()["outcome"]] == ["warmed", "unchanged"], change


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such file name")
@pytest.mark.parametrize("unreal_version", ["5.8"])
def test_a_name_that_is_not_utf_8_fails_its_own_stage_only(studio):
    studio.write(os.fsdecode(b"USD/caf\xe9.usda"), ONE)
    studio.write("USD/inner.usda", textured("./caf?.png").encode().replace(b"?", b"\xe9"))
    studio.stage("a")
    good, odd, _ = studio.cache.warm("USD/*.usda").stages
    assert (good.outcome, "not UTF-8" in odd.error) == ("warmed", True)
