"""See, warm and prune Unreal's USD asset cache; save, read and resume streamed world state."""

__version__ = "0.2.0"
_HOMES = {
    "api": "Budgets Cache Snapshots World doctor init open_cache open_snapshots open_world report",
    "errors": "CancelledError DamagedError EngineError NewerFormatError RefusedError UcpError UnsupportedError "
    "UsageError",
}

# The editor imports this package at every start, so each name is imported on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from usd_cache_persistence.api import *  # noqa: F403
    from usd_cache_persistence.errors import *  # noqa: F403
else:
    __all__ = sorted(" ".join(_HOMES.values()).split())

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(__import__(f"{__name__}.{home}", fromlist=[name]), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
