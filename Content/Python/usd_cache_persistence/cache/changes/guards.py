"""What must hold before a transaction changes anything. Each guard raises RefusedError."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.cache.changes.change import Change
from usd_cache_persistence.cache.ledger.store import Ledger
from usd_cache_persistence.cache.survey.hidden import explain, packages_hiding_references
from usd_cache_persistence.cache.survey.project import caches_of
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.workspace import ledger_folder
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.names import AssetPatterns, package_of
from usd_cache_persistence.project.editors import other_editors
from usd_cache_persistence.project.paths import Project, is_stage_uri
from usd_cache_persistence.stages.patterns import has_wildcard

_MOST_NAMED = 3


def check(survey: Survey, change: Change) -> None:
    """Run the guards that a change calls for."""
    rewritten = [each.package for each in change.rewrites if each.package]
    deleted = [each.package for each in change.deletions if each.package and not each.is_scratch]
    if not change.is_own_work:
        if change.removals or deleted or _lowers_the_budget(survey, change):
            require_safe_to_remove(survey)
        elif rewritten or change.additions:
            require_no_other_editor(survey.workspace.project)
            _require_saved(survey, rewritten)
    deleted += [package_of(removal.path) for removal in change.removals if removal.file]
    if deleted and not _are_all_empty(change.deleted_files):
        require_every_reference_visible(survey, deleted)


def _are_all_empty(files: Collection[Path]) -> bool:
    """Deleting an empty file loses nothing, whoever refers to it."""
    return all(file.is_file() and not file.stat().st_size for file in files)


def _lowers_the_budget(survey: Survey, change: Change) -> bool:
    old = survey.workspace.source.budgets() if change.budgets else None
    return old is not None and change.budgets is not None and change.budgets.persistent_bytes < old.persistent_bytes


def require_safe_to_remove(survey: Survey) -> None:
    """Check what must hold before anything is taken from a cache."""
    require_no_other_editor(survey.workspace.project)
    _require_nothing_unsaved(survey)
    _require_pins_to_match(survey)


def require_no_other_editor(project: Project) -> None:
    """Another editor may use an asset that we cannot see it use, and would save its own copy over ours."""
    others = other_editors(str(project.saved))
    if others:
        raise RefusedError(f"Another editor (process {some(others)}) has this project open. Close it, and try again.")


def _require_saved(survey: Survey, packages: Collection[str]) -> None:
    unsaved = {name.lower() for name in survey.workspace.unsaved_packages()}
    at_risk = [name for name in packages if name.lower() in unsaved]
    if at_risk:
        raise RefusedError(
            f"Nothing was changed, because of unsaved changes in {some(at_risk)}. Save or discard them, and try again."
        )


def _require_nothing_unsaved(survey: Survey) -> None:
    """The asset registry knows only what saved packages refer to, and the engine's delete checks nothing."""
    entries = survey.entries
    # These are kept anyway, and so is all that they refer to.
    kept = [entries.paths[hash] for hash in (*survey.in_use, *entries.fileless)]
    harmless = {package_of(path).lower() for path in (survey.workspace.path, *kept)}
    unsaved = [name for name in survey.workspace.unsaved_packages() if name.lower() not in harmless]
    if unsaved:
        # Every load of a stage marks its cache as changed, and a cache holds no work that depends on an asset.
        caches = {saved.package for saved in caches_of(survey.content)}
        unsaved = [name for name in unsaved if name not in caches]
    if unsaved:
        raise RefusedError(
            "Nothing was removed, because these packages have unsaved changes, which may use cached assets: "
            f"{some(unsaved)}. Save them, and try again."
        )


def require_every_reference_visible(survey: Survey, deleted: Collection[str]) -> None:
    """A package that nobody can read may refer to any asset, unless it is about to go itself."""
    going = {name.lower() for name in deleted}
    hiding = [saved for saved in packages_hiding_references(survey) if saved.package.lower() not in going]
    if not hiding:
        return
    sentences = ["Nothing was removed, because a package that cannot be read may use any asset."]
    sentences += [f"{saved.package} is {saved.problem}. {explain(saved)}" for saved in hiding[:_MOST_NAMED]]
    if len(hiding) > _MOST_NAMED:
        sentences.append(f"`ucp cache check` reports {count(len(hiding) - _MOST_NAMED, 'more package')}.")
    sentences.append(
        "If you are sure that a package uses no cached asset, name it under [Check] in the policy file, as in "
        f"+Ignore=unreadable-package {hiding[0].package}"
    )
    raise RefusedError(" ".join(sentences))


def _require_pins_to_match(survey: Survey) -> None:
    """A pin without wildcards that matches nothing at all is most likely misspelt, and protects the wrong thing."""
    stage_pins = _stage_pins_without_a_file(survey)
    asset_pins = _asset_pins_without_a_file(survey)
    if not stage_pins and not asset_pins:
        return
    known_stages, known_assets = _known_to_any_cache(survey)
    void = survey.workspace.finder.unmatched(stage_pins, known_stages)
    void += AssetPatterns(asset_pins).unmatched(known_assets)
    if void:
        raise RefusedError(
            f"Nothing was removed: the pin {some(void)} matches no file and nothing in any cache. If it is "
            "misspelt, it does not protect what it was meant to. Correct it in "
            f"{survey.workspace.project.policy_file}, or unpin it."
        )


def _stage_pins_without_a_file(survey: Survey) -> list[str]:
    workspace = survey.workspace
    plain = [pin for pin in workspace.protected.pinned_stages if not has_wildcard(pin) and not is_stage_uri(pin)]
    return [pin for pin in plain if not (workspace.project.root / workspace.finder.expand_pin(pin)[0]).exists()]


def _asset_pins_without_a_file(survey: Survey) -> list[str]:
    plain = [pin for pin in survey.workspace.protected.pinned_assets if not has_wildcard(pin)]
    without_a_file = []
    for pin in AssetPatterns(plain).unmatched(survey.entries.paths.values()):
        # With a colon, it names an asset inside a budgeted cache, and that cache's file proves nothing.
        names_a_package = ":" not in pin and survey.content.get(package_of(pin))
        if not names_a_package and not survey.content.under(pin.rstrip("/")):
            without_a_file.append(pin)
    return without_a_file


def _known_to_any_cache(survey: Survey) -> tuple[set[str], list[str]]:
    """Return the stages and the asset paths that any cache or ledger of the project has."""
    policy = survey.workspace.policy_file
    stages: set[str] = set()
    assets: list[str] = []
    for cache in {survey.workspace.path, *policy.caches, *(saved.package for saved in caches_of(survey.content))}:
        for record in Ledger(ledger_folder(policy, cache)).records:
            stages.update((record.stage, *record.moved_from))
            assets += [entry.path for entry in record.all_entries.values()]
    for other in survey.folder.other_caches.values():
        if other:
            assets += other.paths.values()
    return stages, assets
