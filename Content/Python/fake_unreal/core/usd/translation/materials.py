"""Material instances, from Material prims (USDShadeConversion.cpp)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pxr import Gf, Sdf, Usd, UsdShade

from fake_unreal.core.base import class_paths
from fake_unreal.core.usd import reference_materials
from fake_unreal.core.usd.derived_materials import MATERIAL_SIZE
from fake_unreal.core.usd.plan import Options
from fake_unreal.core.usd.recipe import MaterialRecipe, Recipe
from fake_unreal.core.usd.reference_materials import CHANNELS, Channel
from fake_unreal.core.usd.translation import hashes, prims, textures
from fake_unreal.core.usd.translation.textures import Sampling
from fake_unreal.values import LinearColor
from fake_unreal.values.assets import TextureGroup

# Which of a texture's components each output of UsdUVTexture reads.
_MASKS = {"r": (1, 0, 0, 0), "g": (0, 1, 0, 0), "b": (0, 0, 1, 0), "a": (0, 0, 0, 1), "rgb": (1, 1, 1, 0)}


def project_material(prim: Any) -> str:
    """Return the path of the project's own material that a Material prim names for the render context `unreal`."""
    surface = UsdShade.Material(prim).ComputeSurfaceSource("unreal")[0]
    source = surface.GetSourceAsset("unreal") if surface else None
    return source.path if source else ""


def material(prim: Any, options: Options) -> MaterialRecipe | None:
    """Return the recipe for a Material prim, or None if it has no surface for the render context."""
    usd_material = UsdShade.Material(prim)
    builder = _Builder(prim, options)
    if surface := usd_material.ComputeSurfaceSource(options.render_context)[0]:
        for channel in CHANNELS:
            builder.add_channel(channel, surface.GetInput(channel.input))
        return builder.finish(list(_hashed_network(surface.GetPrim(), set())))
    if any(output.HasConnectedSource() for output in usd_material.GetOutputs()):
        return None
    # Unlike the engine, shaders that are not wired up still give a material, so that a test's stage can be short.
    loose_inputs = [each for shader in Usd.PrimRange(prim, prims.WITH_INSTANCES) for each in _inputs_of(shader)]
    for each in loose_inputs:
        builder.add_loose_input(each)
    return builder.finish(list(map(_hashed_input, loose_inputs)))


def _inputs_of(prim: Any) -> list[Any]:
    return UsdShade.ConnectableAPI(prim).GetInputs()


def _hashed_input(shader_input: Any) -> bytes:
    """Of a texture, a material's hash covers the absolute path and not the bytes."""
    attribute = shader_input.GetAttr()
    value = textures.resolved_path(attribute) or attribute.Get()
    return attribute.GetName().encode() + hashes.value_bytes(value)


def _hashed_network(shader: Any, visited: set[Any]) -> Iterator[bytes]:
    """Yield what the hash covers of a shader and of all that it is connected to. No prim's name counts."""
    visited.add(shader.GetPath())
    for each in _inputs_of(shader):
        connections, _ = each.GetConnectedSources()
        if not connections:
            yield _hashed_input(each)
            continue
        yield f"{each.GetBaseName()} {connections[0].sourceName}".encode()
        source = connections[0].source.GetPrim()
        if source.GetPath() not in visited:
            yield from _hashed_network(source, visited)


def _producer(shader_input: Any) -> Any:
    """Return the attribute that gives an input its value: an input with a value, or another shader's output."""
    attributes = shader_input.GetValueProducingAttributes() if shader_input else ()
    return attributes[0] if attributes else None


def _input_value(shader: Any, name: str, default: Any = None) -> Any:
    attribute = _producer(shader.GetInput(name))
    value = attribute.Get() if attribute else None
    return default if value is None else value


def _upstream(shader: Any, name: str) -> Any:
    """Return the shader that is connected to an input, or None."""
    attribute = _producer(shader.GetInput(name))
    return UsdShade.Shader(attribute.GetPrim()) if attribute and UsdShade.Output.IsOutput(attribute) else None


def _parameter_value(value: Any) -> float | LinearColor | None:
    """Return a USD value as a scalar or a vector parameter holds it, or None if it is neither."""
    if isinstance(value, (Gf.Vec3f, Gf.Vec4f)):
        return LinearColor(value[0], value[1], value[2], 1.0)
    return float(value) if isinstance(value, (int, float)) else None


def _sampling(reader: Any, group: TextureGroup) -> Sampling:
    by_default = group is TextureGroup.TEXTUREGROUP_WORLD
    srgb = {"raw": False, "sRGB": True}.get(_input_value(reader, "sourceColorSpace"), by_default)
    return Sampling(group, srgb, (_input_value(reader, "wrapS", "repeat"), _input_value(reader, "wrapT", "repeat")))


class _Builder:
    """Collects the parameters of one material."""

    def __init__(self, prim: Any, options: Options) -> None:
        self._prim = prim
        self._options = options
        self._parameters: dict[str, Any] = {}
        self._textures: dict[str, Recipe | None] = {}
        self._primvars: dict[str, str] = {}

    def add_channel(self, channel: Channel, surface_input: Any) -> None:
        """Set the parameters of one input of a preview surface. One that is not authored sets none."""
        producer = _producer(surface_input)
        if producer is None:
            return
        value = producer.Get()
        if UsdShade.Output.IsOutput(producer):
            reader = UsdShade.Shader(producer.GetPrim())
            file = _producer(reader.GetInput("file"))
            if path := textures.resolved_path(file) if file else "":
                self._add_texture(channel.parameter, path, _sampling(reader, channel.texture_group))
                self._add_mapping(channel.parameter, reader, producer.GetBaseName())
                return
            value = _input_value(reader, "fallback")
        constant = _parameter_value(value)
        self._parameters[channel.parameter] = constant if type(constant) is type(channel.default) else channel.default
        self._parameters[f"Use{channel.parameter}Texture"] = 0.0

    def _add_texture(self, channel: str, path: str, sampling: Sampling) -> None:
        self._textures[f"{channel}Texture"] = textures.texture(self._prim, self._options, path, sampling)
        self._parameters[f"Use{channel}Texture"] = 1.0

    def _add_mapping(self, channel: str, reader: Any, output: str) -> None:
        """Set how a texture is laid on the mesh. Unlike the engine, this follows only one UsdTransform2d."""
        scale, translation, rotation = (1.0, 1.0), (0.0, 0.0), 0.0
        source = _upstream(reader, "st")
        if source and source.GetShaderId() == "UsdTransform2d":
            scale = _input_value(source, "scale", scale)
            translation = _input_value(source, "translation", translation)
            rotation = _input_value(source, "rotation", rotation)
            source = _upstream(source, "in")
        if source and (primvar := _input_value(source, "varname")):
            self._primvars[channel] = primvar
        self._parameters[f"{channel}ScaleTranslation"] = LinearColor(*scale, *translation)
        self._parameters[f"{channel}Rotation"] = float(rotation)
        self._parameters[f"{channel}TextureComponent"] = LinearColor(*map(float, _MASKS.get(output, _MASKS["rgb"])))

    def add_loose_input(self, shader_input: Any) -> None:
        """Turn `inputs:tint` into the parameter Tint. The first image is the base colour, and others are numbered."""
        value = shader_input.Get()
        if isinstance(value, Sdf.AssetPath):
            channel = f"BaseColor{len(self._textures) or ''}"
            self._add_texture(channel, textures.resolved_path(shader_input.GetAttr()), Sampling())
        elif (constant := _parameter_value(value)) is not None:
            name = shader_input.GetBaseName()
            self._parameters[name[0].upper() + name[1:]] = constant

    def finish(self, hashed: list[bytes]) -> MaterialRecipe:
        """Return the recipe. `hashed` is what its hash covers."""
        uv_sets = sorted(set(self._primvars.values()))
        for channel, primvar in self._primvars.items():
            self._parameters[f"{channel}UVIndex"] = float(uv_sets.index(primvar))
        is_translucent = "OpacityTexture" in self._textures or self._parameters.get("Opacity", 1.0) != 1.0
        is_virtual = any(each and each.props["virtualtexturestreaming"] for each in self._textures.values())
        return MaterialRecipe(
            hashes.of_prim(self._prim, self._options, [b"material", *hashed]),
            class_paths.MATERIAL_INSTANCE,
            self._prim.GetName(),
            MATERIAL_SIZE + 20 * len(hashed),
            parent=reference_materials.preview_surface(self._options.version, is_translucent, virtual=is_virtual),
            parameters=self._parameters,
            textures=self._textures,
            primvars=self._primvars,
        )
