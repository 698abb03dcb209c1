"""Stages that are named by a URI, such as `ayon://...`, which only a resolver in the editor can find."""

from __future__ import annotations

from pxr import Ar, Usd

from usd_cache_persistence.errors import UcpError


def resolve(uri: str) -> str:
    """Return where the installed resolver finds a URI. It is empty if none does."""
    return str(Ar.GetResolver().Resolve(uri))


def why_unresolved(uri: str) -> str:
    """Return why a URI leads nowhere, as a clause."""
    scheme = uri.partition(":")[0].lower()
    registered = Ar.GetRegisteredURISchemes() if hasattr(Ar, "GetRegisteredURISchemes") else ()
    if scheme in registered:
        return f"the resolver for {scheme}: does not find it"
    return f"no installed resolver knows {scheme}: addresses"


def require_resolved(uri: str) -> str:
    place = resolve(uri)
    if not place:
        raise UcpError(f"{why_unresolved(uri)}. Install the resolver in the editor that warms, or name a file.")
    return place


def prims_of(uri: str, load_payloads: bool) -> list[str]:
    """List the prims of a stage that is not a file on this machine."""
    stage = Usd.Stage.Open(uri, Usd.Stage.LoadAll if load_payloads else Usd.Stage.LoadNone)
    return [str(prim.GetPath()) for prim in stage.Traverse(Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate))]
