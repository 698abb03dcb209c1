"""The test controls: what a person at the editor, or the passing of time, would do. None of them is on `unreal`."""

from fake_unreal.handle.faults import FaultControls
from fake_unreal.handle.interface import InterfaceControls
from fake_unreal.handle.maps import MapControls, Placed
from fake_unreal.handle.placing import PlacingControls
from fake_unreal.handle.play import PlayControls
from fake_unreal.handle.usd import UsdControls
from fake_unreal.handle.validation import ValidationControls

__all__ = ["Editor", "Placed"]


class Editor(
    UsdControls, PlacingControls, FaultControls, ValidationControls, MapControls, PlayControls, InterfaceControls
):
    """A running headless editor. `fake_unreal.install` makes one. Each of its bases has the controls of one area."""
