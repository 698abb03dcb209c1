"""The modules of the headless engine are ordered by dependency. Imports in functions or for annotations count too."""

import ast
import graphlib
from pathlib import Path

import pytest

import fake_unreal

ROOT = Path(fake_unreal.__file__).parent
# Each part may import only those on later lines. Parts on one line may not import each other.
LAYERS = [
    ["standin", "pytest_plugin"],
    [""],
    ["handle"],
    ["shapes"],
    ["api"],
    ["api.editor", "api.play"],
    ["api.common"],
    ["core.session"],
    ["core.play"],
    ["core.persistence", "core.usd"],
    ["core.levels"],
    ["core.packages"],
    ["core.objects"],
    ["core.formats"],
    ["values"],
    ["core.base"],
]
RANKS = {part: rank for rank, parts in enumerate(LAYERS) for part in parts}


def module_name(file):
    return ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix("__init__").rstrip(".")


FILES = {module_name(file): file for file in ROOT.rglob("*.py")}


def imports_in(source):
    """Return the modules of the headless engine that a source text imports, named from below `fake_unreal`."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "Imports are absolute."
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                found.add(whole if whole.removeprefix("fake_unreal.") in FILES else node.module)
    return {name.removeprefix("fake_unreal").lstrip(".") for name in found if name.split(".")[0] == "fake_unreal"}


IMPORTS = {module: imports_in(file.read_text("utf-8")) for module, file in FILES.items()}


def part_of(module):
    """Return the part that a module belongs to, or None if it belongs to none."""
    parts = [part for part in RANKS if module == part or module.startswith(f"{part}.")]
    return max(parts, key=len, default=None)


def test_hidden_imports_are_seen():
    source = "if TYPE_CHECKING:\n    from fake_unreal.core import session\ndef late():\n    import fake_unreal.shapes"
    assert imports_in(source) == {"core.session", "shapes"}


def test_no_modules_import_each_other_in_a_circle():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) == FILES.keys()


@pytest.mark.parametrize("part", RANKS, ids=lambda part: part or "fake_unreal")
def test_a_part_imports_only_those_below_it(part):
    modules = [module for module in FILES if part_of(module) == part]
    upward = [
        f"{module} imports {imported}"
        for module in modules
        for imported in IMPORTS[module]
        if part_of(imported) != part and RANKS.get(part_of(imported), -1) <= RANKS[part]
    ]
    assert modules
    assert upward == []


def test_a_module_outside_the_layers_defines_nothing():
    for module in (module for module in FILES if part_of(module) is None):
        nodes = ast.walk(ast.parse(FILES[module].read_text("utf-8")))
        assert not any(isinstance(node, (ast.ClassDef, ast.FunctionDef)) for node in nodes), module
