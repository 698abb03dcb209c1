"""The state of a package whose asset is not simply the child that has the package's name."""

from __future__ import annotations

from fake_unreal.core.objects.obj import Obj, State


class PackageSource(State):
    """Says which object is a package's asset. An actor's own package has one, and so has every real package."""

    def __init__(self, asset: Obj | None = None) -> None:
        self.asset = asset

    @property
    def is_loaded(self) -> bool:
        """False for an actor's package that is left over after the actor was destroyed or collected."""
        return self.asset is not None and self.asset.valid


def source_of(package: Obj) -> PackageSource | None:
    """Return a package's state, if it has one."""
    return package.state if isinstance(package.state, PackageSource) else None
