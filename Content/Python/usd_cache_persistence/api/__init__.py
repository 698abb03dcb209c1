"""The stable Python API. Each function or method runs one command, and returns its result.

A command that removes or overwrites something shows only its plan, unless it is given `apply=True`.
Every result prints as its table, and has `ok` and `to_json()`. An expected failure raises `UcpError`.
"""

from usd_cache_persistence.api.cache import Cache, open_cache
from usd_cache_persistence.api.project import doctor, init, report
from usd_cache_persistence.api.world import Snapshots, World, open_snapshots, open_world
from usd_cache_persistence.base.findings import Finding, Remedy
from usd_cache_persistence.cache.source.reader import Budgets
from usd_cache_persistence.cache.survey.stage_rows import StageRow
from usd_cache_persistence.cache.warm.outcome import StageOutcome
from usd_cache_persistence.commands.cache.budget import BudgetAdvice
from usd_cache_persistence.commands.cache.common.checking import CheckResult
from usd_cache_persistence.commands.cache.common.dependants import Dependants
from usd_cache_persistence.commands.cache.common.fix_result import FixResult
from usd_cache_persistence.commands.cache.common.prune_result import PrunePlan, Removal
from usd_cache_persistence.commands.cache.common.relink_result import RelinkResult
from usd_cache_persistence.commands.cache.common.rows import Entry
from usd_cache_persistence.commands.cache.forget import Forgetting
from usd_cache_persistence.commands.cache.list import Listing
from usd_cache_persistence.commands.cache.retire import RetireResult
from usd_cache_persistence.commands.cache.stages import Stages
from usd_cache_persistence.commands.cache.status import Status
from usd_cache_persistence.commands.cache.undo import UndoResult
from usd_cache_persistence.commands.cache.upgrade import Upgrade
from usd_cache_persistence.commands.cache.why import Why
from usd_cache_persistence.commands.report import Report
from usd_cache_persistence.commands.result import Findings, Message, Pending, Result
from usd_cache_persistence.commands.warm_result import WarmResult
from usd_cache_persistence.commands.world.common import ActorResults, Saved
from usd_cache_persistence.commands.world.diff import Difference
from usd_cache_persistence.commands.world.forget import ForgetPlan
from usd_cache_persistence.commands.world.list import SnapshotList
from usd_cache_persistence.commands.world.migrate import Migration
from usd_cache_persistence.commands.world.show import Contents, Payloads
from usd_cache_persistence.errors import (
    CancelledError,
    DamagedError,
    EngineError,
    NewerFormatError,
    RefusedError,
    UcpError,
    UnsupportedError,
    UsageError,
)

__all__ = [  # noqa: RUF022 (grouped by subject)
    # Where to start.
    "open_cache",
    "open_world",
    "open_snapshots",
    "init",
    "doctor",
    "report",
    "Cache",
    "World",
    "Snapshots",
    # Results that many commands give.
    "Result",
    "Message",
    "Findings",
    "Finding",
    "Pending",
    "Report",
    # Results about a cache, and their rows.
    "Status",
    "Listing",
    "Entry",
    "Stages",
    "StageRow",
    "Why",
    "Dependants",
    "WarmResult",
    "StageOutcome",
    "PrunePlan",
    "Removal",
    "UndoResult",
    "Forgetting",
    "Upgrade",
    "CheckResult",
    "FixResult",
    "RelinkResult",
    "Remedy",
    "RetireResult",
    "BudgetAdvice",
    "Budgets",
    # Results about world state.
    "Saved",
    "SnapshotList",
    "Contents",
    "Payloads",
    "Difference",
    "Migration",
    "ForgetPlan",
    "ActorResults",
    # Errors.
    "UcpError",
    "UsageError",
    "EngineError",
    "RefusedError",
    "UnsupportedError",
    "DamagedError",
    "NewerFormatError",
    "CancelledError",
]
