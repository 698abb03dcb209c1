"""The views of one cache at one moment, wired together."""

from __future__ import annotations

from functools import cached_property

from usd_cache_persistence.cache.survey.asset_folder import asset_folder
from usd_cache_persistence.cache.survey.assets import Assets
from usd_cache_persistence.cache.survey.entries import CacheEntries
from usd_cache_persistence.cache.survey.folder import Folder
from usd_cache_persistence.cache.survey.history import History
from usd_cache_persistence.cache.survey.levels import Levels
from usd_cache_persistence.cache.survey.origins import Origins
from usd_cache_persistence.cache.survey.pins import Pins
from usd_cache_persistence.cache.survey.stages import Stages
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.formats.summary import Problem
from usd_cache_persistence.project.content import Content, Saved


class Survey:
    """Holds the views. Each remembers its answers, so take a new survey after a change."""

    def __init__(self, workspace: Workspace, content: Content | None = None) -> None:
        self.workspace = workspace
        self.content = content or workspace.content
        self.entries = CacheEntries(workspace.source, workspace.place)

    @classmethod
    def after_changes(cls, workspace: Workspace) -> Survey:
        """Take a survey that also looks at the project's packages again, once some have been written or deleted."""
        return cls(workspace, workspace.content.afresh())

    @cached_property
    def history(self) -> History:
        return History(self.workspace.ledger, self.workspace.receipt_log)

    @cached_property
    def assets(self) -> Assets:
        return Assets(self.workspace, self.entries, self.history)

    @cached_property
    def pins(self) -> Pins:
        return Pins(self.workspace, self.entries, self.assets)

    @cached_property
    def stages(self) -> Stages:
        return Stages(self.workspace, self.entries, self.pins)

    @cached_property
    def origins(self) -> Origins:
        return Origins(self.content, self.workspace.package_digests, self.entries, self.history)

    @cached_property
    def folder(self) -> Folder:
        return Folder(self.content, self.workspace.source, asset_folder(self.workspace), self.entries)

    @cached_property
    def damaged_entries(self) -> dict[str, Saved]:
        """The entries whose files are empty, cut short or otherwise damaged, by hash."""
        damaged = [saved for saved in self.content.notable if saved.cause is Problem.DAMAGED]
        if not damaged or not self.workspace.source.directory:
            return {}
        by_package = self.entries.by_package
        return {by_package[saved.package.lower()]: saved for saved in damaged if saved.package.lower() in by_package}

    @cached_property
    def levels(self) -> Levels:
        return Levels(self.workspace, self.content, self.entries, self.stages)

    @cached_property
    def in_use(self) -> dict[str, str]:
        """The open stage or the hold that uses each entry. Files cannot tell, so applying a plan asks an editor."""
        if not self.entries.paths:
            return {}
        return self.workspace.source.in_use() or {}
