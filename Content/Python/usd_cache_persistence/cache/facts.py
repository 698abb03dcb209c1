"""From a survey to the plain facts that `plan` decides on, and the kinds that a plan may be asked to take."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection
from functools import cached_property

from usd_cache_persistence.base.findings import messages
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.inventory import SMALLEST
from usd_cache_persistence.cache.kinds import UNSEEN, Kind
from usd_cache_persistence.cache.plan import Facts, Limits, Plan, Rule, Users, Verdict
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.names import is_transient, package_of
from usd_cache_persistence.project.content import Saved


def standing_plan(survey: Survey) -> Plan:
    """What the policy alone would prune. Unlike a real prune it is never refused."""
    policy = survey.workspace.policy
    also = list(map(Kind, policy.prune_also))
    try:
        return make_plan(survey, Limits(policy.max_size, policy.max_age, also))
    except RefusedError:
        return make_plan(survey, Limits(policy.max_size, policy.max_age, [kind for kind in also if kind not in UNSEEN]))


def make_plan(survey: Survey, limits: Limits, asked: Collection[str] = (), only: Collection[str] | None = None) -> Plan:
    """`asked` are the kinds that were named for this one prune. With `only`, the plan is about to be applied."""
    also = list(limits.also)
    unseen = [kind.value for kind in also if kind in UNSEEN]
    by_actors = Kind.UNKNOWN in also or Kind.UNTRACKED in also
    if unseen and (problems := messages(survey.not_warm())):
        raise RefusedError(
            f"Removing {' and '.join(unseen)} entries is refused until all that the policy names is warm: "
            f"{some(problems)}. Run `cache warm` first."
        )
    if by_actors and (problems := survey.unwarmed_actors()):
        raise RefusedError(
            f"Removing {' and '.join(unseen)} entries is refused, since a level may need them: {some(problems)}."
        )
    if Kind.UNKNOWN in also and Kind.UNKNOWN not in asked and survey.around.absent_actors:
        also.remove(Kind.UNKNOWN)
    facts = Gatherer(survey, Kind.UNTRACKED in also, twice=only is not None).facts()
    return Plan(facts, Limits(limits.max_size, limits.max_age, also), survey.workspace.now, only)


class Gatherer:
    """With `twice`, the project's files are asked as well as the source, and either one keeps an entry."""

    def __init__(self, survey: Survey, untracked: bool = False, twice: bool = False) -> None:
        self._survey, self._twice = survey, twice
        self._strays = survey.around.untracked if untracked else {}
        self._paths = {**survey.paths, **{path: path for path in self._strays}} if self._strays else survey.paths

    def facts(self) -> Facts:
        survey = self._survey
        return Facts(
            entries=self._paths,
            sizes={**dict.fromkeys(survey.paths, SMALLEST), **survey.sizes} if survey.estimated else survey.sizes,
            always_kept=self._always_kept(),
            dangling=survey.dangling,
            untracked=self._strays,
            stages=[survey.stage_facts(standing) for standing in survey.standings] + survey.half_seen(),
            doubt="a ledger record is damaged" if survey.workspace.ledger.damaged else "",
            users=self._package_users if survey.source.directory else self._cache_users,
            origin=survey.origin,
            modified=self._modified,
        )

    def _always_kept(self) -> dict[str, str]:
        survey = self._survey
        kept = {path: why for path, saved in self._strays.items() if (why := self._keeps_stray(saved))}
        if survey.source.directory:
            paths, lost = survey.paths, {hash for hash in survey.dangling if is_transient(survey.paths[hash])}
            if len(survey.by_package) < len(paths):
                uses = Counter(package_of(path).lower() for path in paths.values())
                shared = (h for h in survey.usable if uses[package_of(paths[h]).lower()] > 1)
                kept.update(dict.fromkeys(shared, "another entry has the same file"))
            if unsaved := {name.lower() for name in survey.source.unsaved() or ()}:
                kept.update({h: "not saved" for h, path in self._paths.items() if package_of(path).lower() in unsaved})
            kept.update(dict.fromkeys(survey.fileless - survey.dangling, "not saved"))
            kept.update(dict.fromkeys(filter(survey.mapped_by_hand, survey.dangling - lost), "mapped by hand"))
            inside = f"{survey.source.directory.lower()}/"
            outside = (hash for hash, path in paths.items() if not path.lower().startswith(inside) and hash not in lost)
            kept.update(dict.fromkeys(outside, "outside the cache's directory"))
        kept.update({hash: f"used by {user}" for hash, user in survey.in_use.items()})
        kept.update(dict.fromkeys(survey.pinned, "pinned"))
        return kept

    @cached_property
    def _known_to_stages(self) -> set[str]:
        """The packages that a warm found in use, or that a stage names."""
        records = self._survey.workspace.ledger.records
        made = (details.get("path", "") for record in records for details in record.entries.values())
        named = (name for record in records for name in (*record.missing, *record.files))
        return {package_of(path).lower() for path in (*made, *named)}

    def _keeps_stray(self, saved: Saved) -> str:
        survey, hash = self._survey, saved.original_hash
        if survey.asset_pins.match(saved.path):
            return "pinned"
        if saved.package.rpartition("/")[0].lower() != survey.source.directory.lower():
            return "untracked, and in a subfolder"
        if not hash:
            return "untracked, and not a generated asset"
        # The engine's next rescan gives a hash that has no entry to such a file.
        wanted = hash not in survey.usable and any(hash in record.entries for record in survey.producers.get(hash, ()))
        return "untracked, but a stage uses it" if wanted or saved.package.lower() in self._known_to_stages else ""

    @cached_property
    def _by_package(self) -> dict[str, str]:
        strays = {saved.package.lower(): path for path, saved in self._strays.items()}
        return {**self._survey.by_package, **strays} if strays else self._survey.by_package

    def _package_users(self, hash: str) -> Users:
        survey, path, consumers, outsider = self._survey, self._paths[hash], [], None
        packages = survey.source.referencers(path)
        if self._twice:
            packages = list(dict.fromkeys([*packages, *survey.workspace.content.referencers(package_of(path))]))
        for package in packages:
            consumer = self._by_package.get(package.lower())
            if consumer is not None:
                consumers.append(consumer)
            elif package.lower() != survey.workspace.path.lower():
                outsider = Verdict(Rule.REFERENCED, f"referenced by {package}")
        return Users(consumers, outsider)

    @cached_property
    def _consumers(self) -> dict[str, list[str]]:
        consumers: dict[str, list[str]] = {}
        for hash in self._paths:
            for need in self._survey.needs(hash):
                consumers.setdefault(need, []).append(hash)
        return consumers

    def _cache_users(self, hash: str) -> Users:
        """The engine says that an entry is in use, but not whether by a referencer or by a consumer."""
        survey, consumers = self._survey, self._consumers.get(hash, [])
        if not survey.source.is_blocked(hash):
            return Users(consumers)
        if hash not in survey.recorded and hash not in survey.loaded:
            # Without a referencer, which would keep it loaded. If a consumer stays, the engine will not let it go.
            return Users(consumers)
        # Unless something holds it, a refresh has unloaded an entry that a later warm left behind.
        held = hash in survey.loaded and not any(hash in record.entries for record in survey.producers.get(hash, ()))
        held = held and hash in survey.recorded and not any(consumer in survey.loaded for consumer in consumers)
        return Users(consumers, Verdict(Rule.ALWAYS, "in use") if held or not consumers else None)

    def _modified(self, hash: str) -> float | None:
        if hash in self._strays:
            return os.stat(self._strays[hash].file).st_mtime
        survey = self._survey
        return os.stat(survey.files[hash]).st_mtime if hash in survey.files and hash in survey.sizes else None
