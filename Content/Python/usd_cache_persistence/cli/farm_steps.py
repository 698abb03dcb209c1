"""The three steps of a sharded job. Each returns its exit code."""

from __future__ import annotations

import contextlib
import statistics
import uuid
from pathlib import Path
from typing import Any

from usd_cache_persistence.base.wording import count
from usd_cache_persistence.cache import folders, shards
from usd_cache_persistence.cache.gathering import Gathering
from usd_cache_persistence.cache.ledger import Ledger
from usd_cache_persistence.cache.requests import Forecast
from usd_cache_persistence.cache.sharing_out import Work, share_out
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.cli import terminal
from usd_cache_persistence.cli.engines import find_engine
from usd_cache_persistence.cli.farm_task import run_task, show
from usd_cache_persistence.cli.launcher import Launcher
from usd_cache_persistence.cli.main import Options
from usd_cache_persistence.commands.cache.common import looking
from usd_cache_persistence.commands.runner import Context, Outcome, translated
from usd_cache_persistence.errors import CancelledError, UcpError, UnsupportedError
from usd_cache_persistence.stages.digests import MISSING


def _work(survey: Survey, cold: list[Forecast]) -> list[Work]:
    from usd_cache_persistence.stages.dependencies import read_stage

    workspace = survey.workspace
    whole = (r for r in workspace.ledger.records if r.engine == survey.source.engine and r.entries and survey.holds(r))
    cached = {item for record in whole for item in record.files.items()}
    times = [each.seconds() for each in cold]
    usual, work = statistics.median([*filter(None, times)] or [1.0]), []
    for forecast, seconds in zip(cold, times):
        files: set[str] = set()
        # Its shard will say what is wrong with it.
        with contextlib.suppress(UcpError), read_stage(workspace.project, forecast.request.stage, True) as found:
            files = {name for name in found.files if (name, workspace.sources.of(name)) not in cached}
        work.append(Work(seconds or usual, files))
    return work


def _plan(options: Options, cache: str, number: int) -> None:
    context = Context(options.find_project, None, terminal.watch, engine=options.find_engine)
    with looking(context, cache) as survey:
        workspace, directory = survey.workspace, folders.of(survey.workspace)
        if not directory:
            raise UnsupportedError(f"{cache} is a budgeted cache, which is one file. Leave --shards out.")
        asked = Gathering(workspace, exclusive=True, guess=True)
        if workspace.policy.names_something or workspace.protected.maps:
            asked.gather((), (), lambda *step: None)
        # What an earlier job finished and never merged is merged by this one.
        earlier = (shard for shard in shards.shards_of(workspace.project, cache, directory) if shard.finished)
        done = {stage for shard in earlier for stage in Ledger(shard.state).by_stage}
        forecasts = (
            Forecast(survey, each) for each in asked.requests[workspace.path].values() if each.stage not in done
        )
        cold = [each for each in forecasts if not each.is_idle and workspace.sources.of(each.request.stage) != MISSING]
        first, shares = share_out(_work(survey, cold), number)

    def listed(indexes: list[int]) -> list[list[Any]]:
        chosen = (cold[index] for index in indexes)
        return [
            [f.request.stage, f.request.options if f.request.maps else None, f.request.maps, f.sets] for f in chosen
        ]

    plan = {
        "job": uuid.uuid4().hex[:8],
        "directory": directory,
        "first": listed(first),
        "shares": [*map(listed, shares)],
    }
    shards.FORMAT.write(shards.home(context.project, cache) / "plan.json", {"plan": plan})
    print(f"{count(len(cold), 'stage')} to warm: {len(first)} first, then {[len(share) for share in shares]}.")


def _in_an_editor(options: Options, words: str, **arguments: Any) -> Outcome:
    project = options.find_project()
    with terminal.watch(words) as progress:
        return show(Launcher(find_engine(project.file, options.engine), project).run(words, arguments, False, progress))


def _warm(options: Options, cache: str, number: int) -> int:
    """A stage that fails does not fail its task, or nothing would be merged. The last step reports it."""
    plan = shards.FORMAT.read_table(shards.home(options.find_project(), cache) / "plan.json", "plan")
    if not plan or not plan["shares"][number - 1]:
        print("This shard has nothing to warm.")
        return 0
    own = plan.pop("shares")[number - 1]
    outcome = _in_an_editor(options, "cache shard", cache=cache, number=number, own=own, **plan)
    return 0 if "stages" in outcome.data else outcome.exit_code


def _merge(options: Options, cache: str, output: str) -> int:
    home, before = shards.home(options.find_project(), cache), {}
    (home / "plan.json").unlink(missing_ok=True)
    if any(each.is_dir() for each in home.glob("Shard_*")):
        merged = _in_an_editor(options, "cache merge", cache=cache)
        if merged.exit_code:
            return merged.exit_code
        before["merge"] = merged.data
    for lock in home.glob("*.lock") if not any(map(Path.is_dir, home.glob("*"))) else ():
        lock.unlink(missing_ok=True)
    return run_task(options.project, options.engine, cache, output, before)


def run_step(step: str, number: str, project: str, engine: str, cache: str, output: str) -> int:
    options = Options(project=project, engine=engine)
    try:
        with translated():
            if step == "--plan":
                _plan(options, cache, int(number))
                return 0
            return _warm(options, cache, int(number)) if step == "--warm" else _merge(options, cache, output)
    except KeyboardInterrupt:
        return show(Outcome.of(CancelledError("Interrupted. Run this task again."))).exit_code
    except UcpError as error:
        return show(Outcome.of(error)).exit_code
