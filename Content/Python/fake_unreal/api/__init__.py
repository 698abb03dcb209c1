"""Every name of the `unreal` module, in any version. `fake_unreal.shapes` picks those of one version.

    common   objects, actors, the system, dialogs and source control
    editor   assets, USD, and the level that is open in the editor
    play     the running game, and Level Streaming Persistence

Each of these lists its own names. Their functions only convert arguments and results, and leave the work to
`fake_unreal.core`. Names and parameters are the engine's, and the annotations decide what a call accepts. A method has
a docstring where the engine does something that its name does not say.
"""

from typing import TYPE_CHECKING

from fake_unreal.api import common, editor, play
from fake_unreal.api.common import *  # noqa: F403
from fake_unreal.api.editor import *  # noqa: F403
from fake_unreal.api.play import *  # noqa: F403

# mypy cannot work this list out, and would then export nothing. Without it, it goes by the imports above.
if not TYPE_CHECKING:
    __all__ = sorted([*common.__all__, *editor.__all__, *play.__all__])
