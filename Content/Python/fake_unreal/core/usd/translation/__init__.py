"""From a USD stage to a plan of what the engine would generate for it.

USD is slow to import, so import this package only when a stage is translated.
"""

from fake_unreal.core.usd.translation.stage import translate

__all__ = ["translate"]
