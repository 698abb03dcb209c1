"""See, warm and prune Unreal's USD asset cache; save, read and resume streamed world state.

Start with `open_cache()` or `open_world()`. All that is stable is listed in `usd_cache_persistence.api`.
"""

__version__ = "0.3.0"

# The editor imports this package at every start, so the API is imported only when it is first used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from usd_cache_persistence.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        import importlib.util

        # `from usd_cache_persistence import cache` asks here first, and must not bring in the whole API.
        is_a_module = importlib.util.find_spec(f"{__name__}.{name}") is not None
        if not is_a_module and (name == "__all__" or not name.startswith("_")):
            api = importlib.import_module(f"{__name__}.api")
            if name == "__all__" or name in api.__all__:
                return getattr(api, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __getattr__("__all__")
