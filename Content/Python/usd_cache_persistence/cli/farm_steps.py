"""The three steps of a sharded farm job: Plan, Warm and Merge. They talk through files under the project's `Saved`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from usd_cache_persistence.base.wording import count
from usd_cache_persistence.cache.farm import shards
from usd_cache_persistence.cache.farm.job_plan import plan_job
from usd_cache_persistence.cli import terminal
from usd_cache_persistence.cli.engines import find_engine
from usd_cache_persistence.cli.farm_result import TaskResult
from usd_cache_persistence.cli.farm_task import run_fix, show
from usd_cache_persistence.cli.launcher import Launcher
from usd_cache_persistence.cli.main import Options
from usd_cache_persistence.commands.cache.common.access import looking
from usd_cache_persistence.commands.runner import Context, Outcome, translated
from usd_cache_persistence.errors import CancelledError, UcpError

# With a provider, the engine marks each file that a script saves for add, and the merge removes most of a shard's.
_WITHOUT_SOURCE_CONTROL = ("-SCCProvider=None",)


def run_step(step: str, number: str, project: str, engine: str, cache: str, output_folder: str) -> int:
    """Run one task, and return its exit code. `number` is the count of shards for Plan, and the shard's for Warm."""
    options = Options(project=project, engine=engine)
    try:
        with translated():
            if step == "--plan":
                return _plan(options, cache, int(number))
            if step == "--warm":
                return _warm(options, cache, int(number))
            return _merge(options, cache, output_folder)
    except KeyboardInterrupt:
        return show(Outcome.of(CancelledError("Interrupted. Run this task again."))).exit_code
    except UcpError as error:
        return show(Outcome.of(error)).exit_code


def _plan_file(options: Options, cache: str) -> Path:
    return shards.home(options.find_project(), cache) / "plan.json"


def _plan(options: Options, cache: str, shard_count: int) -> int:
    context = Context(options.find_project, None, terminal.watch, engine=options.find_engine)
    with looking(context, cache) as survey:
        plan = plan_job(survey, shard_count)
    shards.FORMAT.write(_plan_file(options, cache), {"plan": plan})
    first = len(plan["first"])
    shares = [len(share) for share in plan["shares"]]
    print(f"{count(first + sum(shares), 'stage')} to warm: {first} first, then the shards take {shares}.")
    return 0


def _warm(options: Options, cache: str, number: int) -> int:
    """A stage that fails does not fail its task, or nothing would be merged. The Merge step reports it."""
    file = _plan_file(options, cache)
    plan = shards.FORMAT.read_table(file, "plan")
    shares = plan.pop("shares", [])
    if not 1 <= number <= len(shares):
        raise UcpError(
            f"There is no plan for shard {number} in {file}, so nothing was warmed. Every worker must see the same "
            "project folder, and Warm must run after Plan and before Merge. Run the job again from its Plan step."
        )
    own_stages = shares[number - 1]
    if not own_stages:
        print("This shard has nothing to warm.")
        return 0
    outcome = _in_an_editor(
        options, "cache shard", _WITHOUT_SOURCE_CONTROL, cache=cache, number=number, own=own_stages, **plan
    )
    return 0 if "stages" in outcome.data else outcome.exit_code


def _merge(options: Options, cache: str, output_folder: str) -> int:
    project = options.find_project()
    plan_file = _plan_file(options, cache)
    # The first attempt removes the plan, so that no late shard starts. Without one, this is a second attempt.
    result = TaskResult(project, cache, output_folder, is_repeat=not plan_file.exists())
    plan_file.unlink(missing_ok=True)
    home = shards.home(project, cache)
    if _has_shards(home):
        merged = _in_an_editor(options, "cache merge", cache=cache, then_fix=True)
        fix = merged.data.pop("fix", None)
        result.add("merge", merged.data)
        if fix:
            result.add_fix(fix)
        exit_code = result.finish(merged.exit_code)
    else:
        exit_code = run_fix(options.project, options.engine, cache, result)
    # A shard that is still running is not merged, and needs its lock.
    if not _has_shards(home):
        for lock in home.glob("*.lock"):
            lock.unlink(missing_ok=True)
    return exit_code


def _has_shards(home: Path) -> bool:
    return any(each.is_dir() for each in home.glob(f"{shards.PREFIX}*"))


def _in_an_editor(options: Options, words: str, switches: tuple[str, ...] = (), **arguments: Any) -> Outcome:
    project = options.find_project()
    launcher = Launcher(find_engine(project.file, options.engine), project, switches=switches)
    with terminal.watch(words) as progress:
        return show(launcher.run(words, arguments, full_editor=False, progress=progress))
