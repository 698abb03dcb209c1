"""What a warm learns from an asset's file."""

from __future__ import annotations

import json

from usd_cache_persistence.cache.ledger.entry import LedgerEntry
from usd_cache_persistence.formats.asset_settings import has_settings, read_settings
from usd_cache_persistence.formats.names import is_temporary_import
from usd_cache_persistence.formats.package import Package, read_package
from usd_cache_persistence.formats.summary import PackageError


def with_generated_settings(entry: LedgerEntry, file: str) -> LedgerEntry:
    """Note the settings in a file that is known to be unedited. They are the base from which tuning is told."""
    if not has_settings(entry.class_name):
        return entry
    try:
        settings = read_package(file, read_settings)
    except PackageError:
        # With no base, nothing is carried from it, and its differences are listed instead.
        return entry._replace(settings="")
    return entry._replace(settings=json.dumps(settings, sort_keys=True, separators=(",", ":")))


def refers_to_a_temporary_package(file: str) -> bool:
    """Tell whether a MaterialX material was saved with a texture that only ever was in memory."""
    try:
        return any(map(is_temporary_import, read_package(file, Package.hard_references)))
    except PackageError:
        return False
