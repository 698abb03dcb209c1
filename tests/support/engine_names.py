"""Writes the list of the engine's names that `fake_unreal` goes by when it lacks one."""

import importlib.metadata
import re
from pathlib import Path

from fake_unreal import api
from fake_unreal.core import guard, lacking

FILE = Path(lacking.__file__).with_name("engine_names.txt")
# The stub was made with the USD plugins off. These are from Epic's Python API pages and the classes' headers.
MORE = {
    "unreal": "UsdAssetImportData UsdAssetUserData UsdConversionLibrary UsdDefaultKind UsdMaterialAssetUserData "
    "UsdMeshAssetUserData UsdProjectSettings UsdPurpose UsdStageEditorLibrary UsdStageOptions UsdUpAxis",
}


def read_stub():
    """Line by line, since it does not parse. Maps each class, and "" for the module, to its base and its members.

    A function has its parameters as text, a property "get" or "set", and what only the editor shows None.
    """
    file = importlib.metadata.distribution("unreal-stub").locate_file("unreal/unreal.py")
    classes, before = {"": ("", {})}, ""
    scope = classes[""][1]
    for line in file.read_text(encoding="utf-8-sig").splitlines():
        if found := re.match(r"class (\w+)(?:\((\w+))?", line):
            scope = classes.setdefault(found[1], (found[2], {}))[1]
        elif found := re.match(r"(    )?def (\w+)\((.*)\)[^)]*:$", line):
            kind = "set" if before.endswith(".setter") else "get" if before.endswith("@property") else found[3]
            members = scope if found[1] else classes[""][1]
            members[found[2]] = kind if kind == "set" or members.get(found[2]) is None else members[found[2]]
        elif found := re.match(r"    - ``(\w+)`` \(|    ([A-Z_0-9]+): ", line):
            scope.setdefault(found[1] or found[2], None)
        before = line
    return classes


def inherited(stub, name):
    base, own = stub[name]
    above = inherited(stub, base) if base in stub else {}
    return {**above, **{member: kind for member, kind in own.items() if kind is not None or member not in above}}


def text(stub):
    rows = {lacking.MODULE: {*stub, *stub[""][1], *MORE["unreal"].split()}}
    faces = [face for face in map(vars(api).get, api.__all__) if isinstance(face, type) and face.__name__ in stub]
    for face in (face for face in faces if issubclass(face, guard.Exposed)):
        members, *above = (
            {member for member, kind in inherited(stub, name).items() if kind is not None}
            for name in guard.lineage(face)
            if name in stub
        )
        rows[face.__name__] = members.difference(*above)
    lines = (" ".join([owner, *sorted(name for name in names if name[:1].isalpha())]) for owner, names in rows.items())
    return "\n".join(("# Names in Unreal 5.6, by owner. tests/support/engine_names.py writes this.", *lines)) + "\n"


if __name__ == "__main__":
    FILE.write_bytes(text(read_stub()).encode())
