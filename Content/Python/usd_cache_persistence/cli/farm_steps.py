"""The three steps of a sharded job. Each returns its exit code."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from usd_cache_persistence.base.wording import count
from usd_cache_persistence.cache.farm import shards
from usd_cache_persistence.cache.farm.job_plan import plan_job
from usd_cache_persistence.cli import terminal
from usd_cache_persistence.cli.engines import find_engine
from usd_cache_persistence.cli.farm_task import run_task, show
from usd_cache_persistence.cli.launcher import Launcher
from usd_cache_persistence.cli.main import Options
from usd_cache_persistence.commands.cache.common.access import looking
from usd_cache_persistence.commands.runner import Context, Outcome, translated
from usd_cache_persistence.errors import CancelledError, UcpError


def _plan(options: Options, cache: str, number: int) -> None:
    context = Context(options.find_project, None, terminal.watch, engine=options.find_engine)
    with looking(context, cache) as survey:
        plan = plan_job(survey, number)
    shards.FORMAT.write(shards.home(context.project, cache) / "plan.json", {"plan": plan})
    first = len(plan["first"])
    shares = [len(share) for share in plan["shares"]]
    print(f"{count(first + sum(shares), 'stage')} to warm: {first} first, then {shares}.")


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
