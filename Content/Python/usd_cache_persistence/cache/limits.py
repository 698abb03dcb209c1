"""Setting a budgeted cache's limits."""

from __future__ import annotations

from dataclasses import replace

from usd_cache_persistence.base.progress import silent
from usd_cache_persistence.base.units import MB
from usd_cache_persistence.cache.budget import limit_of, pins_need, pins_size
from usd_cache_persistence.cache.prune import close_bin, fill_bin
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.cache.trash import Trashed
from usd_cache_persistence.cache.writer import BudgetedWriter
from usd_cache_persistence.errors import RefusedError, UnsupportedError


def set_budgets(survey: Survey, persistent_mb: float | None, unreferenced_mb: float | None) -> int:
    """Returns how many entries the engine evicted. A copy of the cache goes to the trash first."""
    workspace, old = survey.workspace, survey.source.budgets()
    if old is None or not isinstance(writer := workspace.writer, BudgetedWriter):
        raise UnsupportedError(
            f"{workspace.path} is a directory cache, which has no budgets to set. "
            "Set MaxSize in the policy file, and run `cache prune`."
        )
    asked = {"persistent_mb": persistent_mb, "unreferenced_mb": unreferenced_mb}
    new = replace(old, **{name: size for name, size in asked.items() if size is not None})
    lowers = limit_of(new.persistent_mb) < limit_of(old.persistent_mb)
    if lowers and limit_of(new.persistent_mb) < pins_size(survey):
        need = pins_need(survey) // MB
        raise RefusedError(f"The pins need {need} MB, so the budget was not lowered. Ask for that, or unpin something.")
    workspace.working_copy.claim([survey.source.file])
    bin = fill_bin(survey, (), {}, silent) if lowers else None
    if not survey.pins_come_first:
        writer.touch(survey.front)
    writer.set_budgets(new)
    saved = {hash for hash, line in writer.refresh().items() if line.persistent} or survey.source.tracked()
    workspace.save_cache()
    dropped = [hash for hash in survey.paths if hash not in saved and not survey.details(hash).get("volatile")]
    if bin:
        bin.journal.entries = [Trashed(hash, survey.paths[hash], "over budget") for hash in dropped]
        close_bin(workspace, bin, dropped)
    return len(dropped)
