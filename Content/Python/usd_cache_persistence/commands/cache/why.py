"""Show where an asset came from and why a prune keeps it. For a USD file or an image, show the stages that use it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Callable, Union

from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import nearest, some
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.levels.revisions import Revisions
from usd_cache_persistence.cache.prune.facts import policy_plan
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.cache.common.dependants import Dependants, dependants_of
from usd_cache_persistence.commands.cache.common.rows import Entry, entry_rows
from usd_cache_persistence.commands.cache.common.verbs import LookVerb
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import flag
from usd_cache_persistence.errors import UcpError, UsageError
from usd_cache_persistence.formats.names import bare, package_of, short_name
from usd_cache_persistence.formats.package import read_package
from usd_cache_persistence.formats.summary import PackageError
from usd_cache_persistence.formats.usd_exports import prim_paths
from usd_cache_persistence.stages.selections import label, steps_of

_SHORTEST_HASH = 4
# Among more names than this, looking for a near spelling takes too long.
_MOST_NAMES_TO_COMPARE = 20_000


@dataclass(frozen=True)
class Maker:
    """A stage that generated, or reused, an entry."""

    stage: str
    prims: list[str]
    maps: list[str]
    # Whether the stage's latest warm still used the entry.
    current: bool
    last_used: str | None
    # The variants that have to be selected for it, if any.
    selection: str = ""

    def __str__(self) -> str:
        text = self.stage if self.current else f"an earlier revision of {self.stage}"
        if self.selection:
            text += f" with {self.selection}"
        if self.prims:
            text += f" at {some(self.prims)}"
        if self.maps:
            text += f", in {some(self.maps)}"
        return text


@dataclass(frozen=True)
class Lineage:
    """The revisions of one prim's asset that the cache still has, by their object paths."""

    # Empty if the asset is an earlier revision whose successor is not known. `problem` then says why.
    current: str
    earlier: list[str]
    problem: str = ""


class Why(Result):
    """Where an entry came from, what uses it, and what a prune would do with it."""

    entry: Entry
    makers: list[Maker]
    used_by: list[str]
    kept: bool
    reason: str
    # None for an asset that has had no other revision.
    revisions: Lineage | None = None
    # For an entry that no warm has seen, the prims that its own file names.
    prims: Sequence[str] = ()

    def _data(self) -> dict[str, Any]:
        data = super()._data()
        del data["entry"]
        return {**self.entry.to_json(), "made_by": data.pop("makers"), **data}

    def _lines(self) -> Iterable[str]:
        entry = self.entry
        yield f"{entry.path} ({entry.class_name or 'class unknown'}, {format_size(entry.bytes)}, hash {entry.hash[:8]})"
        yield from (f"  made by {maker}" for maker in self.makers)
        if self.prims:
            yield f"  made for {some(self.prims)}, by a stage that no warm has seen"
        yield from self._revision_lines()
        if self.used_by:
            yield f"  used by {some(self.used_by)}"
        yield f"A prune {'keeps' if self.kept else 'removes'} it ({self.reason})."

    def _revision_lines(self) -> Iterator[str]:
        if self.revisions is None:
            return
        if self.revisions.problem:
            yield f"  is an earlier revision, but {self.revisions.problem}"
        elif self.revisions.current == self.entry.path:
            yield f"  is the current revision, and replaces {some(self.revisions.earlier, 10)}"
        else:
            yield f"  is an earlier revision of {self.revisions.current}"


class Request(LookVerb[Union[Why, Dependants]]):
    asset: str = flag(
        "ASSET", "an asset's name, path, .uasset file or hash; or the file of a stage, a layer or an image"
    )

    def answer(self, survey: Survey) -> Why | Dependants:
        if self.asset.strip().lower().endswith(".uasset"):
            hash = _entry_with_file(survey, self.asset.strip())
        else:
            may_be_a_file = not bare(self.asset).lower().startswith("/game/")
            if may_be_a_file and (dependants := dependants_of(survey, self.asset)):
                return dependants
            hash = _identify(survey, self.asset)
        plan = policy_plan(survey)
        return Why(
            entry_rows(survey, [hash])[0],
            _makers(survey, hash),
            used_by=sorted(survey.entries.paths[consumer] for consumer in plan.facts.users(hash).consumers),
            kept=hash not in plan.removals,
            reason=plan.why(hash, thorough=True).detail,
            revisions=_lineage(survey, hash),
            prims=() if hash in survey.history.recorded else _prims_in_file(survey.entries.file_of(hash)),
        )


def _lineage(survey: Survey, hash: str) -> Lineage | None:
    revisions = Revisions(survey)
    paths = survey.entries.paths
    succession = revisions.of(hash)
    if succession and succession.problem:
        return Lineage("", [paths[hash]], succession.problem)
    current = revisions.latest(hash)
    earlier = sorted(paths[each] for each in revisions.predecessors(current))
    return Lineage(paths[current], earlier) if earlier else None


def _prims_in_file(file: str) -> list[str]:
    try:
        return read_package(file, prim_paths)
    except (PackageError, OSError):
        return []


def _entry_with_file(survey: Survey, typed: str) -> str:
    """Return the hash of the entry whose file is named by its whole path, or by as much of its end as tells it."""
    name = survey.workspace.project.name_of(typed) if os.path.isabs(typed) else typed.replace("\\", "/")
    ending = "/" + "/".join(part for part in name.lower().split("/") if part not in ("", ".", ".."))
    found = [hash for hash, file in survey.entries.files.items() if file.lower().endswith(ending)]
    if len({survey.entries.files[hash] for hash in found}) > 1:
        raise UsageError(
            f"{typed} could be {some([survey.entries.files[hash] for hash in found])}. Give the whole path."
        )
    if not found:
        raise UcpError(
            f"{typed} is not the file of an entry of {survey.workspace.path}. `ucp cache list` shows what it holds."
        )
    return found[0]


def _identify(survey: Survey, asset: str) -> str:
    """Return the hash of the entry that is named by its object path, its package, its name or the start of its hash."""
    wanted = bare(asset).lower()
    paths = survey.entries.paths
    spellings: list[Callable[[str], bool]] = [
        lambda hash: wanted in (paths[hash].lower(), hash.lower()),
        lambda hash: ":" not in paths[hash] and package_of(paths[hash]).lower() == wanted,
        lambda hash: short_name(paths[hash]).lower() == wanted,
        lambda hash: len(wanted) >= _SHORTEST_HASH and hash.lower().startswith(wanted),
    ]
    for fits in spellings:
        found = [hash for hash in paths if fits(hash)]
        if len(found) > 1:
            raise UsageError(f"{asset} could be {some([paths[hash] for hash in found])}. Give the whole path.")
        if found:
            return found[0]
    hint = "`ucp cache list` shows what it holds."
    names = map(short_name, paths.values()) if len(paths) < _MOST_NAMES_TO_COMPARE else ()
    if guess := nearest(short_name(wanted), names, 0.6):
        hint = f"Did you mean {guess}?"
    raise UcpError(f"{asset} is not in {survey.workspace.path}. {hint}")


def _makers(survey: Survey, hash: str) -> list[Maker]:
    makers = []
    for record in _simplest(survey.history.producers.get(hash, []), hash):
        used = survey.stages.last_used(record)
        maker = Maker(
            record.stage,
            list(record.entry(hash).prims),
            record.maps,
            current=hash in record.entries,
            last_used=used.isoformat() if used else None,
            selection=label(record.selection),
        )
        makers.append(maker)
    return makers


def _simplest(records: list[Record], hash: str) -> list[Record]:
    """Leave out each variant selection that builds on a simpler one which has the entry too."""

    def steps(record: Record) -> tuple[object, ...]:
        return record.stage, *((step.set, step.variant) for step in steps_of(record.selection))

    having_it = {steps(record) for record in records if hash in record.entries}

    def builds_on_one(record: Record) -> bool:
        own = steps(record)
        return any(own[:length] in having_it for length in range(1, len(own)))

    return [record for record in records if not builds_on_one(record)]
