"""Planning a farm job: which stages are cold, and which shard warms each. It needs no editor."""

from __future__ import annotations

import contextlib
import statistics
import uuid
from collections.abc import Sequence
from typing import Any

from usd_cache_persistence.base.progress import silent
from usd_cache_persistence.cache.farm.partition import Work, partition
from usd_cache_persistence.cache.farm.shards import shards_of
from usd_cache_persistence.cache.ledger.store import Ledger
from usd_cache_persistence.cache.survey.asset_folder import asset_folder
from usd_cache_persistence.cache.survey.moved import is_gone
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.forecast import Forecast
from usd_cache_persistence.cache.warm.requests import Requests
from usd_cache_persistence.errors import UcpError, UnsupportedError


def plan_job(survey: Survey, shards: int) -> dict[str, Any]:
    """Return the job's plan as JSON. Its keys, with one list of `shares` as `own`, are a shard's request."""
    workspace = survey.workspace
    directory = asset_folder(workspace)
    if not directory:
        raise UnsupportedError(
            f"{workspace.path} is a budgeted cache, which is one file and cannot be split among workers. Leave "
            "--shards out."
        )
    cold = _cold_stages(survey, directory)
    first, shares = partition(_work(survey, cold), shards)
    return {
        "job": uuid.uuid4().hex[:8],
        "directory": directory,
        "first": [_planned_stage(cold[index]) for index in first],
        "shares": [[_planned_stage(cold[index]) for index in share] for share in shares],
    }


def _cold_stages(survey: Survey, directory: str) -> list[Forecast]:
    workspace = survey.workspace
    asked = Requests(workspace, only_this_cache=True, may_guess=True)
    if workspace.policy.names_something or workspace.protected.maps:
        asked.add_policy(silent)
    # What an earlier job finished and never merged is merged by this one.
    waiting: set[str] = set()
    for shard in shards_of(workspace.project, workspace.path, directory):
        if shard.finished and not shard.merged:
            waiting.update(Ledger(shard.state).by_stage)
    requests = [each for each in asked.of(workspace.path) if each.stage not in waiting]
    forecasts = [Forecast(workspace, survey.entries, request) for request in requests]
    return [each for each in forecasts if not each.is_idle and not is_gone(workspace, each.request.stage)]


def _work(survey: Survey, cold: Sequence[Forecast]) -> list[Work]:
    # Imported here, because pxr is slow to import.
    from usd_cache_persistence.stages.dependencies import read_stage
    from usd_cache_persistence.stages.known_layers import KnownLayers

    workspace = survey.workspace
    cached_files: set[tuple[str, str]] = set()
    for record in workspace.ledger.records:
        if record.engine == workspace.source.engine and record.entries and survey.entries.has_all_of(record):
            cached_files.update(record.files.items())
    times = [forecast.seconds() for forecast in cold]
    known_times = [seconds for seconds in times if seconds]
    usual_time = statistics.median(known_times) if known_times else 1.0
    layers = KnownLayers(workspace.source_digests)
    work = []
    try:
        for forecast, seconds in zip(cold, times):
            files: set[str] = set()
            reading = read_stage(workspace.project, forecast.request.stage, load_payloads=True, known_layers=layers)
            # If the stage cannot be read, its shard will say why.
            with contextlib.suppress(UcpError), reading as found:
                files = {name for name in found.files if (name, workspace.source_digests.of(name)) not in cached_files}
            work.append(Work(seconds or usual_time, files))
    finally:
        layers.release_all()
    return work


def _planned_stage(forecast: Forecast) -> list[Any]:
    """Only a map's options travel. For any other stage, the shard's editor knows the defaults better than we do."""
    request = forecast.request
    return [request.stage, request.options if request.maps else None, request.maps, forecast.variant_sets]
