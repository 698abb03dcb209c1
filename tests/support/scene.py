"""A published prop that levels use, and that people tune, through the engine's own calls."""

from studio import Studio
from usd_cache_persistence.formats.asset_settings import read_settings
from usd_cache_persistence.formats.package import read_package
from usd_cache_persistence.formats.placed_meshes import placed_meshes

LEVEL = "/Game/Maps/Bay"
MATERIAL = "MaterialInstanceConstant"
PROP = """#usda 1.0
def Mesh "{prim}" (prepend apiSchemas = ["MaterialBindingAPI"]) {{
    point3f[] points = [(0, 0, 0), ({shape}, 0, 0), (0, 1, 0)]
    int[] faceVertexCounts = [3]
    int[] faceVertexIndices = [0, 1, 2]
    uniform bool doubleSided = {two_sided}
    rel material:binding = </Wood>
}}
def Material "Wood" {{
    token outputs:surface.connect = </Wood/Surface.outputs:surface>
    def Shader "Surface" {{
        uniform token info:id = "UsdPreviewSurface"
        float inputs:roughness = {roughness}
        float inputs:metallic = {metallic}
        color3f inputs:diffuseColor.connect = </Wood/Image.outputs:rgb>
        token outputs:surface
    }}
    def Shader "Image" {{
        uniform token info:id = "UsdUVTexture"
        asset inputs:file = @./tex/wood.png@
        float3 outputs:rgb
    }}
}}
{extra}
"""


def package(path):
    return path.partition(".")[0]


def bare_mesh(prim, shape):
    return f'def Mesh "{prim}" {{\n point3f[] points = [(0, 0, 0), ({shape}, 0, 0), (0, 1, 0)]\n}}\n'


class Scene(Studio):
    def __init__(self, editor):
        super().__init__(editor)
        self.values = {"prim": "Crate", "shape": 1, "roughness": 0.5, "metallic": 0.25, "two_sided": 0, "extra": ""}
        self.file = "USD/crate.usda"
        self.repaint("wood", "first paint")
        self.policy("+Stages=USD/crate.usda")

    def write_prop(self, file=None, **changes):
        self.values.update(changes)
        self.file = file or self.file
        self.write(self.file, PROP.format(**self.values))

    def publish(self, file=None, **changes):
        """Write a new version of the prop, and warm the policy."""
        self.write_prop(file, **changes)
        result = self.cache.warm()
        assert result.ok, result
        return result

    def generated(self, prim, class_name):
        """The path of what the engine itself generates for a prim today."""
        actor = self.open_stage(self.file)
        paths = [a.get_path_name() for a in actor.get_generated_assets(prim) if a.get_class().get_name() == class_name]
        del actor
        self.editor.restart()
        return paths[-1]

    @property
    def mesh(self):
        return self.generated(f"/{self.values['prim']}", "StaticMesh")

    @property
    def material(self):
        return self.generated("/Wood", MATERIAL)

    @property
    def texture(self):
        return self.generated("/Wood", "Texture2D")

    def save(self, asset):
        assert self.unreal.get_editor_subsystem(self.unreal.EditorAssetSubsystem).save_loaded_asset(asset, False)

    def tune(self, material, **values):
        library = self.unreal.MaterialEditingLibrary
        instance = self.unreal.load_asset(material)
        for name, value in values.items():
            library.set_material_instance_scalar_parameter_value(instance, name, value)
        library.update_material_instance(instance)
        self.save(instance)

    def set(self, path, **values):
        asset = self.unreal.load_asset(path)
        for name, value in values.items():
            asset.set_editor_property(name, value)
        self.save(asset)

    def scalar(self, material, name):
        self.editor.restart()
        library = self.unreal.MaterialEditingLibrary
        value = library.get_material_instance_scalar_parameter_value(self.unreal.load_asset(material), name)
        return round(value, 6)

    def shown(self, level=LEVEL):
        """What a new editor shows in a level: each component's mesh and first material."""
        self.editor.restart()
        self.editor.open_map(level)
        components = self.unreal.ObjectIterator(self.unreal.StaticMeshComponent)
        own = [each for each in components if each.get_path_name().startswith(f"{level}.")]
        shown = [(c.get_editor_property("static_mesh").get_path_name(), c.get_material(0).get_path_name()) for c in own]
        del components, own
        self.editor.restart()
        return shown

    def package_file(self, path):
        stem = self.editor.content / package(path).removeprefix("/Game/")
        return next(file for file in (stem.with_suffix(".umap"), stem.with_suffix(".uasset")) if file.exists())

    def references(self, path):
        return read_package(self.package_file(path), lambda opened: opened.hard_references())

    def placed(self, path):
        return read_package(self.package_file(path), placed_meshes)

    def settings(self, path):
        return read_package(self.package_file(path), read_settings)

    def codes(self):
        return sorted(finding.code for finding in self.files.check().findings)

    def contents(self):
        files = (file for file in self.editor.content.rglob("*") if file.is_file())
        return {file.relative_to(self.editor.content).as_posix(): file.read_bytes() for file in files}
