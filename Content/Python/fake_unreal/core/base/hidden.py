"""Keys in an object's `props` that are no property of the engine's.

They stand for data that the engine keeps elsewhere, and Python cannot read them with `get_editor_property`. They are
saved in own packages, so their spelling must never change.
"""

PREFIX = "#"

# The OriginalHash and the PrimPaths of a generated asset's UsdAssetUserData.
ORIGINAL_HASH = "#hash"
PRIM_PATHS = "#prims"
# In the stored state of a directory cache: its hashes by path.
REVERSE_MAP = "#hashes"
# The size that an asset's data would have, and a hash that stands for that data.
SIZE = "#size"
CONTENT = "#content"
# How often an asset was changed by hand.
EDITS = "#edits"
# Whether a static mesh's collision was set up by hand.
TUNED_COLLISION = "#collision"
# The metadata tags of an asset, which the engine keeps in its package.
METADATA = "#metadata"
# Of a Blueprint: its parent class, its variables, and the components that it adds and that its C++ parent makes.
PARENT_CLASS = "#parent"
VARIABLES = "#variables"
COMPONENTS = "#components"
# Of a struct or an enum that was made in the editor: its members or its values, which appear only as names.
MEMBER_NAMES = "#members"
# Of a component template: the mesh that the Blueprint's construction script gives the component.
SCRIPTED_MESH = "#scripted"
# The parameters that a base material declares, with their defaults.
PARAMETERS = "#parameters"
# The image that a texture was made from.
SOURCE_FILE = "#source"
# The type of a foliage component, and how often that type had been edited when the component last followed it.
FOLIAGE_TYPE = "#foliage"
FOLIAGE_EDITS = "#foliageedits"
# An actor's label and folder in the outliner.
LABEL = "#label"
FOLDER = "#folder"
# Where a controller looks.
CONTROL_ROTATION = "#view"
# The full name of a ToolMenu.
MENU_NAME = "#menu"
