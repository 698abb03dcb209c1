"""What programs and people can rely on, as one line for each fact, gathered through the public doors alone.

Run as `surface.py FOLDER` with a release on the path, it prints the list to keep in `samples`.
"""

import argparse
import contextlib
import dataclasses
import inspect
import io
import json
import re
import runpy
import shlex
import sys
from pathlib import Path
from unittest import mock

import fake_unreal
import usd_cache_persistence as ucp
from fake_unreal.standin import create_engine
from harbour import MAP, WINCH, Harbour
from studio import CACHE, Files, Studio

# One line for each command that an editor can be asked, with every flag that release 0.1 has.
REQUESTS = (
    "cache status --cache /Game/UsdAssetCache",
    "cache list SM --stage a.usda --class StaticMesh --kind current --pinned",
    "cache why MI_aLook",
    "cache warm USD/a.usda --map /Game/Maps/Harbour --force",
    "cache pin USD/a.usda",
    "cache unpin USD/a.usda",
    "cache prune --max-size 20GB --max-age 30d --also edited,adopted --apply",
    "cache undo",
    "cache budget",
    "cache check",
    f"world play --map {MAP} --from docks --seconds 0.1 --save later --overwrite --force",
    f"world list --map {MAP}",
    "world show docks",
    "world diff docks docks",
    "world verify",
    "world export docks out.bin --format engine --overwrite",
    f"world import out.bin --map {MAP} --name copy --overwrite",
    "world forget copy --apply",
    "world lint",
    "report --output report.html",
    "doctor",
    "selftest --output selftest.json",
)
# The same for the commands and flags that release 0.2 added.
REQUESTS_0_2 = (
    "cache stages",
    "cache warm USD/a.usda --rebuild --apply --variants all",
    "cache forget USD/a.usda --apply",
    "cache check --strict",
    "world check docks --strict",
    "world migrate docks --name moved --drop spawned:/Game/Props/BP_Barrel.BP_Barrel_C --apply",
    "world show docks --sizes",
    "world diff docks docks --exit-code",
    "world export docks out.json --format json --for cooked --overwrite",
    "init",
)
# Tables whose keys are data.
OPEN_TABLES = ("values", "files", "options", "sequences", "earlier", "entries")


def terminal(*words):
    output = io.StringIO()
    quiet = contextlib.redirect_stderr(io.StringIO())
    arguments = mock.patch("sys.argv", ["ucp", *map(str, words), "--json"])
    with arguments, mock.patch("signal.signal"), quiet, contextlib.redirect_stdout(output):  # noqa: SIM117
        with contextlib.suppress(SystemExit):
            runpy.run_module("usd_cache_persistence", run_name="__main__")
    return json.loads(output.getvalue() or "null")


def flags(parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for below in action.choices.values():
                yield from flags(below)
        else:
            positionals = [each for each in parser._actions if not each.option_strings]
            names = action.option_strings or [f"argument {positionals.index(action) + 1}"]
            yield from (f"flag {parser.prog} {name}: takes {action.nargs}" for name in names)
            yield from (f"flag {parser.prog} {names[0]}: may be {choice}" for choice in action.choices or ())
            yield from [f"flag {parser.prog} {names[0]}: optional"] * (not action.required)


def command_line():
    with mock.patch.object(argparse.ArgumentParser, "parse_args", autospec=True, side_effect=SystemExit) as parse:
        terminal()
    return flags(parse.call_args[0][0])


def parameters(name, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        where = f"place {place}" if each.kind is each.POSITIONAL_OR_KEYWORD else each.kind.name.lower()
        yield f"python {name}({each.name}): {where}"
        if each.default is not each.empty:
            plain = isinstance(each.default, (str, int, float, tuple, type(None)))
            yield f"python {name}({each.name}): default {each.default if plain else 'given'}"


def members(name, thing):
    yield f"python {name}"
    if inspect.isclass(thing) and issubclass(thing, BaseException):
        yield from (f"python {name}: is a {base.__name__}" for base in thing.__mro__[1:-2])
    elif callable(thing):
        yield from parameters(name, thing)
        for member in dir(thing) if inspect.isclass(thing) else ():
            if not member.startswith("_"):
                yield from members(f"{name}.{member}", getattr(thing, member))


def keys(name, value, table=False):
    if isinstance(value, dict):
        for key, item in value.items():
            below = f"{name}.{'*' if table else key}"
            yield below
            yield from keys(below, item, key in OPEN_TABLES)
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from keys(f"{name}[]", item)


def attributes(name, value, depth=3):
    if not depth:
        return
    if type(value).__module__.startswith("usd_cache_persistence"):
        yield from (f"{name}: has {method}" for method in ("__iter__", "__len__") if hasattr(value, method))
        fields = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else ()
        yield from (f"{name}[{place}] is {field}" for place, field in enumerate(getattr(value, "_fields", ())))
        for member in {*dir(value), *fields}:
            if not member.startswith("_"):
                yield f"{name}.{member}"
                yield from attributes(f"{name}.{member}", getattr(value, member), depth - 1)
    elif isinstance(value, (list, tuple, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from attributes(f"{name}[]", item, depth)


def described(name, result):
    return [*keys(f"json {name}", result.to_json()), *attributes(f"attribute {name}", result)]


def stored(root):
    store = root / "Saved/USDCachePersistence"
    for file in filter(Path.is_file, store.rglob("*")):
        name = re.sub(r"\d+-[0-9a-f]{8}\.lock|-\d{19}", "*", file.relative_to(store).as_posix())
        if "before-" not in name:
            yield f"file {name}"
        if file.suffix == ".json" and not name.startswith("index"):
            yield from keys(f"field {name}", json.loads(file.read_bytes()))
        elif file.name.startswith("docks-"):
            data = file.read_bytes()
            yield from keys("field snapshot", json.loads(data[16 : 16 + int.from_bytes(data[12:16], "little")]))


def cache_story(studio):
    cache = studio.cache
    studio.superseded()
    yield from described("cache warm", studio.warm("b"))
    yield from described("cache pin", cache.pin("USD/b.usda"))
    yield from described("cache unpin", cache.unpin("USD/b.usda"))
    yield from described("cache status", cache.status())
    yield from described("cache list", cache.list())
    yield from described("cache why", cache.why(studio.entry("a", "Material").path))
    yield from described("cache budget", cache.budget())
    plan = cache.plan_prune(max_size=0)
    yield from described("cache prune", plan)
    studio.open_stage("USD/b.usda")
    yield from described("cache prune", plan.apply())
    yield from stored(studio.root)
    studio.editor.restart()
    yield from described("cache undo", cache.undo())
    studio.stage("a", revision=5)
    yield from described("cache check", cache.check())
    yield from members(f"{cache.assets.kind} assets", type(cache.assets))
    yield from attributes("attribute Cache", cache, 1)
    with cache.assets.hold() as hold:
        yield from attributes("attribute hold", hold, 1)


def team_story(studio):
    """The cache commands that release 0.2 added."""
    cache = studio.cache
    studio.editor.create_map("/Game/Maps/Set", [studio.stage_actor("Set", studio.stage("set"), CACHE)])
    studio.warm("c")
    studio.write("USD/b.usda", "This is not USD.")
    yield from described("cache status", cache.status())
    yield from described("cache stages", cache.stages())
    yield from described("cache why a file", cache.why("USD/c.usda"))
    yield from described("cache warm --dry-run", cache.warm("USD/*.usda", dry_run=True))
    yield from described("cache warm --rebuild", cache.warm("USD/c.usda", rebuild=True))
    yield from described("cache warm --rebuild", cache.warm("USD/c.usda", rebuild=True, apply=True))
    with cache.looking() as survey:
        yield from attributes("attribute survey", survey, 1)
        yield from attributes("attribute survey.standings", survey.standings, 1)
    yield from described("cache forget", cache.forget("USD/c.usda"))
    yield from described("cache forget", cache.forget("USD/c.usda", apply=True))
    yield from described("report", cache.report())
    yield from described("doctor", ucp.doctor())
    if studio.is_budgeted:
        studio.stage("b")
        studio.editor.restart(version="5.8")
        yield from described("cache upgrade", studio.cache.upgrade())
        yield from described("cache upgrade", studio.cache.upgrade(apply=True))


def saves_story(harbour):
    """The world commands that release 0.2 added."""
    world = harbour.world
    yield from described("world show --sizes", world.show("docks", sizes=True))
    yield from described("world migrate", world.migrate("docks", drop=f"{WINCH}:RopeLength"))
    yield from described("world migrate", world.migrate("docks", drop=f"{WINCH}:RopeLength", apply=True))
    harbour.settings(without=["rope"])
    yield from described("world check", ucp.open_snapshots(harbour.root).check("docks"))
    harbour.settings()


def world_story(harbour):
    world = harbour.world
    yield from attributes("attribute World", world, 2)
    yield from described("world save", harbour.saved())
    harbour.editor.start_play()
    yield from described("world restore", world.restore("docks"))
    yield from described("world eject", world.eject("Barrel2"))
    yield from described("world move", world.move("Barrel3"))
    world.save("other")
    pending = world.resume("docks")
    yield from described("world resume", pending)
    yield from described("world resume", harbour.finish(pending))
    harbour.editor.stop_play()
    yield from described("world play", harbour.finish(world.play(MAP, seconds=0, save="played")))
    yield from described("world list", world.list())
    yield from described("world show", world.show("docks"))
    yield from described("world diff", world.diff("docks", "other"))
    yield from described("world verify", world.verify())
    yield from described("world export", world.export("docks", harbour.root / "out.bin"))
    yield from described("world import", world.import_file(harbour.root / "out.bin", MAP, "copy"))
    yield from described("world forget", world.plan_forget("copy").apply())
    harbour.settings("bIncludePersistantLevel=True")
    yield from described("world lint", world.lint())
    harbour.settings()


def menus(studio):
    studio.start_plugin()
    studio.editor.tick(seconds=2)
    asset_menu = "ContentBrowser.AssetContextMenu"
    for root in (
        "LevelEditor.MainMenu.Tools",
        *(asset_menu + end for end in ("", ".UsdAssetCache2", ".UsdAssetCache3")),
    ):
        pending = [()]
        while pending:
            above = pending.pop()
            for label in studio.editor.menu(*above, root=root):
                pending.append((*above, label))
                if not label.startswith("Resume before-"):
                    yield f"menu {root} {above[0] if above else ''}: {label}"


def requests(root, engine, lines, label):
    """What is sent to an editor for each command."""
    for line in lines:
        words = [root / word if re.search(r"\.(bin|html|json)", word) else word for word in shlex.split(line)]
        with mock.patch("subprocess.Popen", side_effect=OSError) as start:
            terminal(*words, "--project", root, "--engine", engine, "--full-editor")
        sent = json.loads((start.call_args[1]["cwd"] / "request.json").read_text())
        for name, value in sent["arguments"].items():
            sent["arguments"][name] = f"ROOT/{Path(value).name}" if str(value).startswith(str(root)) else value
        yield f"{label} {json.dumps(sent, sort_keys=True)}"


def gather(folder):
    yield from command_line()
    for version in ("5.4", "5.8"):
        file = Files(folder / version).write("Project.uproject", "{}")
        editor = fake_unreal.install(version, file, sandbox=False)
        yield from cache_story(Studio(editor))
    harbour = Harbour(editor)
    yield from world_story(harbour)
    yield from menus(harbour)
    yield from stored(harbour.root)
    yield from saves_story(harbour)
    for module in (ucp, fake_unreal):
        for name in module.__all__:
            yield from members(f"{module.__name__}.{name}", getattr(module, name))
    editor.close()
    root, engine = harbour.root, create_engine(folder / "UE", "5.8")
    for words in (["install"], ["install", "--zip", folder / "p.zip"], ["farm"], ["cache", "nonsense"]):
        yield from keys(f"json {words[0]} in the terminal", terminal(*words, "--project", root))
    for command in ("report", "doctor", "selftest"):
        yield from keys(f"json {command}", terminal(command, "--project", root, "--headless", "5.8"))
    yield from keys("json demo", terminal("demo", folder / "demo"))
    yield from requests(root, engine, REQUESTS, "request")
    yield from requests(root, engine, REQUESTS_0_2, "0.2 request")
    for version in ("5.4", "5.8"):
        file = Files(folder / f"team-{version}").write("Project.uproject", "{}")
        editor = fake_unreal.install(version, file, sandbox=False)
        Studio(editor).warm("a", "b")
        yield from team_story(Studio(editor))
        editor.close()
    yield from keys("json init in the terminal", terminal("init", "--project", file))


if __name__ == "__main__":
    print(*sorted(set(gather(Path(sys.argv[1])))), sep="\n")
