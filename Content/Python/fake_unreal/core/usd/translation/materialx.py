"""The materials of the MaterialX documents that a stage refers to (MaterialXUSDShadeMaterialTranslator.cpp).

The engine's USD turns such a reference into Material prims. The `usd-core` package cannot, so the documents are read
here, and the prims exist only in the plan.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from pxr import Sdf

from fake_unreal.core.base import class_paths
from fake_unreal.core.usd import reference_materials
from fake_unreal.core.usd.derived_materials import MATERIAL_SIZE
from fake_unreal.core.usd.plan import Options
from fake_unreal.core.usd.recipe import MaterialRecipe, MaterialXRecipe, Recipe
from fake_unreal.core.usd.translation import hashes, textures
from fake_unreal.core.usd.translation.textures import Sampling

RENDER_CONTEXT = "mtlx"
# The default prim of a document, and where its materials are below that.
_ROOT = Sdf.Path("/MaterialX")
_MATERIALS = _ROOT.AppendChild("Materials")
_INCLUDE = re.compile(rb"<xi:include\b")


def materials_under(prim: Any, options: Options) -> Iterator[tuple[str, MaterialXRecipe]]:
    """Yield the path and the recipe of each material that a prim's references or payloads to documents bring in."""
    for file, referenced_prim in _documents_of(prim):
        document = _Document(file)
        hash = hashes.of_prim(prim, options, document.contents.values())
        materials = tuple(_material(prim, options, document, f"{hash}/{name}", name) for name in document.materials)
        for material in materials:
            path_in_document = _MATERIALS.AppendChild(material.name)
            if path_in_document.HasPrefix(referenced_prim):
                path = path_in_document.ReplacePrefix(referenced_prim, prim.GetPath())
                yield str(path), MaterialXRecipe(material, materials, _fallback(prim, options, material))


def _documents_of(prim: Any) -> Iterator[tuple[str, Any]]:
    for spec in prim.GetPrimStack():
        for arc in (*spec.referenceList.GetAddedOrExplicitItems(), *spec.payloadList.GetAddedOrExplicitItems()):
            if arc.assetPath.endswith(".mtlx"):
                file = spec.layer.ComputeAbsolutePath(arc.assetPath)
                yield file, _ROOT if arc.primPath.isEmpty else arc.primPath


def _material(prim: Any, options: Options, document: _Document, hash: str, name: str) -> MaterialRecipe:
    """Unlike the engine's, it has no parent, and its only parameters are its images, named for their nodes."""
    images: dict[str, Recipe | None] = {
        node: textures.texture(prim, options, file, Sampling()) for node, file in document.images_of(name)
    }
    return MaterialRecipe(hash, class_paths.MATERIAL_INSTANCE, name, MATERIAL_SIZE, textures=images)


def _fallback(prim: Any, options: Options, material: MaterialRecipe) -> MaterialRecipe:
    """A MaterialX surface has none of the inputs of a preview surface, so this is a blank material."""
    hash = hashes.of_prim(prim, options, [material.hash.encode()])
    parent = reference_materials.preview_surface(options.version)
    return MaterialRecipe(hash, class_paths.MATERIAL_INSTANCE, material.name, MATERIAL_SIZE, parent=parent)


class _Document:
    """A document with all that it includes. One that is missing or does not parse has no materials."""

    def __init__(self, file: str) -> None:
        # The bytes of each file, which are all that the hash covers. So an image's bytes and its folder do not count.
        self.contents: dict[str, bytes] = {}
        self._elements: dict[str, ElementTree.Element] = {}
        # The absolute path in each input that names a file.
        self._files: dict[ElementTree.Element, str] = {}
        self._read(os.path.normpath(file))

    @property
    def materials(self) -> list[str]:
        return [name for name, element in self._elements.items() if element.tag == "surfacematerial"]

    def _read(self, file: str) -> None:
        if file in self.contents or not os.path.isfile(file):
            return
        with open(file, "rb") as stream:
            self.contents[file] = stream.read()
        # MaterialX leaves `<UDIM>` unescaped and `xi:` undeclared, and no XML parser accepts either.
        text = _INCLUDE.sub(b"<include", self.contents[file]).replace(b"<UDIM>", b"&lt;UDIM&gt;")
        try:
            root = ElementTree.fromstring(text)
        except ElementTree.ParseError:
            return
        folder = os.path.dirname(file)
        self._note_files(root, folder, "")
        for element in root:
            if element.tag == "include":
                self._read(os.path.normpath(os.path.join(folder, element.get("href", ""))))
            else:
                self._elements[element.get("name", "")] = element

    def _note_files(self, element: ElementTree.Element, folder: str, inherited: str) -> None:
        prefix = element.get("fileprefix", inherited)
        if element.get("type") == "filename":
            self._files[element] = os.path.normpath(os.path.join(folder, prefix + element.get("value", "")))
        for child in element:
            self._note_files(child, folder, prefix)

    def images_of(self, material: str) -> Iterator[tuple[str, str]]:
        """Yield each node that a material reaches and that names an image, with the image. A graph counts whole."""
        reached = [material]
        for name in reached:
            for node in self._elements[name].iter():
                for each in node.findall("input"):
                    source = each.get("nodegraph") or each.get("nodename", "")
                    if source in self._elements and source not in reached:
                        reached.append(source)
                    if each in self._files:
                        yield node.get("name", ""), self._files[each]
