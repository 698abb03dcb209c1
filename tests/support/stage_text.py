"""Small stages as text, and what the headless engine generates for one."""

import uuid

from usd_cache_persistence.formats import usd_exports
from usd_cache_persistence.formats.package import read_package

BINDING_API = 'prepend apiSchemas = ["MaterialBindingAPI"]'
SKELETON_API = 'prepend apiSchemas = ["SkelBindingAPI"]'
# One image as a colour and as a number, a constant of each kind, and a value that the Material prim passes in.
TEXTURED = """def Material "Wood" {
    float inputs:wear = 0.25
    token outputs:surface.connect = </Wood/Surface.outputs:surface>
    def Shader "Surface" {
        uniform token info:id = "UsdPreviewSurface"
        color3f inputs:diffuseColor.connect = </Wood/Image.outputs:rgb>
        color3f inputs:emissiveColor = (0.5, 0, 0)
        float inputs:metallic.connect = </Wood/Image.outputs:r>
        float inputs:roughness.connect = </Wood.inputs:wear>
        token outputs:surface
    }
    def Shader "Image" {
        uniform token info:id = "UsdUVTexture"
        asset inputs:file = @./wood.v2.png@
        float3 outputs:rgb
        float outputs:r
    }
}"""


def prim(type_name, name, *lines, about="", specifier="def"):
    return "\n".join([f'{specifier} {type_name} "{name}" ({about}) {{', *lines, "}"])


def xform(name, *lines, about=""):
    return prim("Xform", name, *lines, about=about)


def mesh(name, *lines, size=1, binding="", about=""):
    """One triangle. Meshes of one size have the same geometry."""
    triangle = [
        "int[] faceVertexCounts = [3]",
        "int[] faceVertexIndices = [0, 1, 2]",
        f"point3f[] points = [(0, 0, 0), ({size}, 0, 0), (0, 1, 0)]",
    ]
    if binding:
        return prim("Mesh", name, *triangle, f"rel material:binding = <{binding}>", *lines, about=BINDING_API)
    return prim("Mesh", name, *triangle, *lines, about=about)


def material(name, roughness=0.5, more=""):
    """A preview surface with no texture, at the top of the stage."""
    inputs = ('uniform token info:id = "UsdPreviewSurface"', f"float inputs:roughness = {roughness}")
    surface = prim("Shader", "Surface", *inputs, "token outputs:surface")
    return prim("Material", name, f"token outputs:surface.connect = </{name}/Surface.outputs:surface>", surface, more)


def character(name="Hero"):
    """A SkelRoot with the Skeleton `Bones`, the animation `Walk` and one skinned mesh."""
    joints = 'uniform token[] joints = ["hip"]'
    rest = "[((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))]"
    bones = prim(
        "Skeleton",
        "Bones",
        joints,
        f"uniform matrix4d[] bindTransforms = {rest}",
        f"uniform matrix4d[] restTransforms = {rest}",
        f"rel skel:animationSource = </{name}/Walk>",
        about=SKELETON_API,
    )
    skin = mesh(
        "Skin",
        'int[] primvars:skel:jointIndices = [0] (interpolation = "constant")',
        'float[] primvars:skel:jointWeights = [1] (interpolation = "constant")',
        f"rel skel:skeleton = </{name}/Bones>",
        about=SKELETON_API,
    )
    return prim("SkelRoot", name, bones, prim("SkelAnimation", "Walk", joints), skin)


class Loaded:
    """A stage that is open on an actor of its own, with a new directory cache unless it is given one."""

    def __init__(self, studio, text, cache=None, **options):
        unreal = studio.unreal
        self._studio = studio
        unique = uuid.uuid4().hex
        tools = unreal.AssetToolsHelpers.get_asset_tools()
        factory = unreal.UsdAssetCacheFactory()
        self.cache = cache or tools.create_asset("Cache", f"/Game/{unique}", unreal.UsdAssetCache, factory)
        actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
        self.actor = actors.spawn_actor_from_class(unreal.UsdStageActor, unreal.Vector(), unreal.Rotator(), True)
        self.actor.set_editor_properties({"asset_cache": self.cache, **options})
        self.actor.set_root_layer(str(studio.write(f"USD/{unique}.usda", f"#usda 1.0\n{text}\n")))
        assert self.actor.get_level_sequence(), studio.editor.log[-2:]

    def _hashes(self):
        paths = self.cache.get_all_tracked_assets()
        return {path.export_text().rpartition(".")[2]: hash for hash, path in paths.items()}

    def names(self, prefix=""):
        return sorted(name for name in self._hashes() if name.startswith(prefix))

    def hash(self, name):
        return self._hashes()[name]

    def asset(self, name):
        return self.cache.get_cached_asset(self.hash(name))

    def linked(self, prim_path):
        return [asset.get_name() for asset in self.actor.get_generated_assets(prim_path)]

    def source_prim(self, name):
        return self.actor.get_source_prim_path(self.asset(name))

    def component(self, prim_path):
        return self.actor.get_generated_component(prim_path)

    def slots(self, name):
        slots = self.asset(name).static_materials
        return [(str(slot.material_slot_name), slot.material_interface.get_name()) for slot in slots]

    def parameters(self, name, kind):
        values = self.asset(name).get_editor_property(f"{kind}_parameter_values")
        return {str(each.parameter_info.name): each.parameter_value for each in values}

    def saved(self, name):
        """Save an asset, and return its file."""
        asset = self.asset(name)
        self._studio.unreal.EditorAssetLibrary.save_loaded_asset(asset, only_if_is_dirty=False)
        return self._studio.editor.content / f"{asset.get_package().get_name().removeprefix('/Game/')}.uasset"

    def prim_paths(self, name):
        return read_package(self.saved(name), usd_exports.prim_paths)

    def original_hash(self, name):
        return read_package(self.saved(name), usd_exports.original_hash)


def materialx_document(roughness=0.5, image="wood.png", names=("Wood",)):
    """A document whose materials all show one image."""
    materials = "".join(
        f'<surfacematerial name="{name}" type="material">'
        '<input name="surfaceshader" type="surfaceshader" nodename="Surface"/></surfacematerial>'
        for name in names
    )
    return f"""<?xml version="1.0"?>
<materialx version="1.38">
    <nodegraph name="Graph">
        <image name="Grain" type="color3"><input name="file" type="filename" value="{image}"/></image>
        <output name="out" type="color3" nodename="Grain"/>
    </nodegraph>
    <standard_surface name="Surface" type="surfaceshader">
        <input name="base_color" type="color3" nodegraph="Graph" output="out"/>
        <input name="specular_roughness" type="float" value="{roughness}"/>
    </standard_surface>
    {materials}
</materialx>
"""


def materialx_prims(*lines, document="./wood.mtlx"):
    """The mesh `A`, bound to the material `Wood` of a document. It needs the render context `mtlx`."""
    looks = prim("Scope", "Looks", about=f"references = @{document}@</MaterialX>")
    return f"{looks}\n{mesh('A', *lines, binding='/Looks/Materials/Wood')}"
