"""Which stages and prims made an asset, and what keeps it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import nearest, some
from usd_cache_persistence.cache.facts import standing_plan
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.commands.cache.common import CacheVerb, Entry, looking, rows_of
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, flag
from usd_cache_persistence.errors import UcpError, UsageError
from usd_cache_persistence.formats.names import bare, package_of, short_name


@dataclass(frozen=True)
class Maker:
    stage: str
    prims: list[str]
    maps: list[str]
    # Whether the stage's latest warm still produced the entry.
    current: bool
    last_used: str | None


class Why(Result):
    entry: Entry
    makers: list[Maker]
    used_by: list[str]
    kept: bool
    reason: str

    def _data(self) -> dict[str, Any]:
        data = super()._data()
        del data["entry"]
        return {**self.entry.to_json(), "made_by": data.pop("makers"), **data}

    def _lines(self) -> Iterable[str]:
        entry = self.entry
        yield f"{entry.path} ({entry.class_name or 'class unknown'}, {format_size(entry.bytes)}, hash {entry.hash[:8]})"
        for maker in self.makers:
            revision = "" if maker.current else "an earlier revision of "
            prims = f" at {some(maker.prims)}" if maker.prims else ""
            yield f"  made by {revision}{maker.stage}{prims}" + (f", in {some(maker.maps)}" if maker.maps else "")
        if self.used_by:
            yield f"  used by {some(self.used_by)}"
        yield f"A prune {'keeps' if self.kept else 'removes'} it: {self.reason}."


def _identify(survey: Survey, asset: str) -> str:
    """By object path, package, name or the start of a hash, in that order."""
    wanted, paths = bare(asset).lower(), survey.paths
    forms = (
        lambda hash: paths[hash].lower() == wanted or hash.lower() == wanted,
        lambda hash: ":" not in paths[hash] and package_of(paths[hash]).lower() == wanted,
        lambda hash: short_name(paths[hash]).lower() == wanted,
        lambda hash: len(wanted) >= 4 and hash.lower().startswith(wanted),
    )
    for form in forms:
        found = list(filter(form, paths))
        if len(found) > 1:
            raise UsageError(f"{asset} could be {some([paths[hash] for hash in found])}. Give the whole path.")
        if found:
            return found[0]
    name = short_name(wanted)
    guess = nearest(name, (short_name(path) for path in paths.values()), 0.6) if len(paths) < 20_000 else ""
    hint = f"Did you mean {guess}?" if guess else "`cache list` shows what it holds."
    raise UcpError(f"{asset} is not in {survey.workspace.path}. {hint}")


class Request(CacheVerb[Why]):
    asset: str = flag("ASSET", "a path, a name or a hash")

    def run(self, context: Context) -> Why:
        with looking(context, self.cache) as survey:
            hash, plan = _identify(survey, self.asset), standing_plan(survey)
            makers = []
            for record in survey.producers.get(hash, ()):
                prims = (record.entries.get(hash) or record.earlier[hash]).get("prims", [])
                used = str(survey.last_used(record) or "") or None
                makers.append(Maker(record.stage, prims, record.maps, hash in record.entries, used))
            used_by = sorted(survey.paths[consumer] for consumer in plan.facts.users(hash).consumers)
            reason = plan.why(hash, thorough=True).detail
            return Why(rows_of(survey, [hash])[0], makers, used_by, hash not in plan.removals, reason)
