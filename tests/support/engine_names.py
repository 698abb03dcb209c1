"""Writes the list of the engine's names that `fake_unreal` goes by when it lacks one."""

import importlib.metadata
import re

from fake_unreal import api
from fake_unreal.core.base import guard, missing_names

FILE = missing_names.NAMES_FILE
# The stub was made with the USD plugins off. These are from Epic's Python API pages and the classes' headers.
MORE = {
    "unreal": "UsdAssetImportData UsdAssetUserData UsdConversionLibrary UsdDefaultKind UsdMaterialAssetUserData "
    "UsdMeshAssetUserData UsdProjectSettings UsdPurpose UsdStageEditorLibrary UsdStageOptions UsdUpAxis",
}


CLASS = re.compile(r"class (?P<name>\w+)(?:\((?P<base>\w+))?")
FUNCTION = re.compile(r"(?P<indent>    )?def (?P<name>\w+)\((?P<parameters>.*)\)[^)]*:$")
# A property in a class's docstring, or a member of an enum.
LISTED = re.compile(r"    - ``(\w+)`` \(|    ([A-Z_0-9]+): ")


def read_stub(folder=None):
    """Return the base and the members of each class, and under "" those of the module.

    A function has its parameters as a text, and a property has "get" or "set". What only the editor shows has None.
    The stub does not parse, so it is read line by line. `folder` holds another version than the one that is installed.
    """
    folder = folder or importlib.metadata.distribution("unreal-stub").locate_file("")
    file = folder / "unreal/unreal.py"
    module_members = {}
    classes = {"": ("", module_members)}
    class_members = module_members
    previous_line = ""
    for line in file.read_text(encoding="utf-8-sig").splitlines():
        if found := CLASS.match(line):
            _, class_members = classes.setdefault(found["name"], (found["base"], {}))
        elif found := FUNCTION.match(line):
            add_function(class_members if found["indent"] else module_members, found, previous_line)
        elif found := LISTED.match(line):
            class_members.setdefault(found[1] or found[2], None)
        previous_line = line
    return classes


def add_function(members, function, decorator):
    name = function["name"]
    if decorator.endswith(".setter"):
        members[name] = "set"
    elif members.get(name) is None:
        members[name] = "get" if decorator.endswith("@property") else function["parameters"]


def inherited(stub, name):
    """Return the members of a class, with those of its bases."""
    base, own = stub[name]
    members = inherited(stub, base) if base in stub else {}
    for member, kind in own.items():
        if kind is not None or member not in members:
            members[member] = kind
    return members


def attributes(stub, name):
    """Return the members of a class that Python has as attributes."""
    return {member for member, kind in inherited(stub, name).items() if kind is not None}


def text(stub):
    """Return the list: a line for the module, and one for each modelled class with what its modelled bases lack."""
    _, module_members = stub[""]
    rows = {missing_names.MODULE: {*stub, *module_members, *MORE["unreal"].split()}}
    for name in api.__all__:
        face = getattr(api, name)
        if isinstance(face, type) and issubclass(face, guard.Exposed) and face.__name__ in stub:
            own, *of_bases = (attributes(stub, each) for each in guard.lineage(face) if each in stub)
            rows[face.__name__] = own.difference(*of_bases)
    lines = ["# Names in Unreal 5.6, by owner. tests/support/engine_names.py writes this."]
    for owner, names in rows.items():
        public_names = sorted(name for name in names if name[:1].isalpha())
        lines.append(" ".join([owner, *public_names]))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    FILE.write_bytes(text(read_stub()).encode())
