"""How far has a budgeted cache got on its way to a directory cache?"""

from __future__ import annotations

import enum
import itertools

from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.ledger.store import Ledger
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.workspace import Workspace, ledger_folder
from usd_cache_persistence.formats.usd_exports import DIRECTORY
from usd_cache_persistence.project.policy import former_default_cache

_SUFFIX = "_Directory"


class UpgradeState(enum.Enum):
    NOT_BEGUN = enum.auto()
    HALFWAY = enum.auto()
    # Nothing is left to carry over.
    DONE = enum.auto()


def upgrade_state(old: Survey) -> UpgradeState:
    """Judge a budgeted cache, on an engine that no longer uses one."""
    workspace = old.workspace
    policy = workspace.policy_file
    successor = successor_of(workspace)
    exists = old.content.get(successor) is not None
    stages = {record.stage for record in served_records(old)}
    if exists:
        stages -= Ledger(ledger_folder(policy, successor)).by_stage.keys()
    is_named = workspace.path.lower() in map(str.lower, policy.caches)
    if not is_named and not stages and (exists or not old.levels.actors):
        return UpgradeState.DONE
    was_made_by_an_upgrade = exists and successor.startswith(workspace.path + _SUFFIX)
    return UpgradeState.HALFWAY if was_made_by_an_upgrade else UpgradeState.NOT_BEGUN


def successor_of(old: Workspace) -> str:
    """Return the directory cache that the engine has made the default in the old one's place, or a name beside it."""
    default = old.policy_file.default_cache
    saved_default = old.content.get(default)
    was_the_default = former_default_cache(old.project).lower() == old.path.lower()
    if was_the_default and saved_default and saved_default.class_name == DIRECTORY:
        return default

    def is_usable(name: str) -> bool:
        saved = old.content.get(name)
        return saved.class_name == DIRECTORY if saved else name != default

    return next(filter(is_usable, (f"{old.path}{_SUFFIX}{number or ''}" for number in itertools.count())))


def served_records(old: Survey) -> list[Record]:
    """Return the records of the stages that the old cache still serves: those that exist and have not expired."""
    live = (each for each in old.stages.standings if each.is_live and not each.record.selection)
    return [each.record for each in live if each.wanted or not old.stages.has_expired(each.record)]
