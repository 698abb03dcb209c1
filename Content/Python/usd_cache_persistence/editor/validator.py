"""A data validator, so that saving or submitting a level shows what `cache check` would say about that level."""

from __future__ import annotations

import unreal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from usd_cache_persistence.base.findings import Finding

MOST_FINDINGS = 20


def _findings(level: str) -> list[Finding]:
    """Read the level's saved files. No asset is loaded, and no stage is opened."""
    # Imported here, because this module is loaded at every start of the editor.
    from usd_cache_persistence.base import collector
    from usd_cache_persistence.base.findings import warning
    from usd_cache_persistence.commands.cache.common.level_check import check_level
    from usd_cache_persistence.commands.runner import Context, translated
    from usd_cache_persistence.engine import registry, runtime
    from usd_cache_persistence.errors import UcpError

    try:
        with collector.paused(), translated():
            return check_level(Context(runtime.project), level, registry.caches())
    except UcpError as error:
        # An exception, or even a warning in the log, would make the engine fail the level.
        return [warning("", level, f"The level's use of USD caches could not be checked. {error}")]


def register() -> None:
    """Add the validator. The engine keeps one for each class, so this may be called again."""
    if not hasattr(unreal, "UsdStageActor") or not hasattr(unreal, "EditorValidatorSubsystem"):
        return

    @unreal.uclass()
    class UsdCacheValidator(unreal.EditorValidatorBase):
        @unreal.ufunction(override=True)
        def k2_can_validate_asset(self, asset: unreal.Object) -> bool:
            # For an actor in a package of its own, the engine passes its map.
            return isinstance(asset, unreal.World)

        @unreal.ufunction(override=True)
        def k2_validate_loaded_asset(self, asset: unreal.Object) -> unreal.DataValidationResult:
            return _report(self, asset, _findings(asset.get_outermost().get_name()))

    unreal.get_editor_subsystem(unreal.EditorValidatorSubsystem).add_validator(UsdCacheValidator())


def _report(
    validator: unreal.EditorValidatorBase, level: unreal.Object, findings: list[Finding]
) -> unreal.DataValidationResult:
    """Unreal 5.5 ignores the result that is returned, and goes by which of these calls was made."""
    problems = [finding for finding in findings if finding.severity != "note"]
    for finding in problems[:MOST_FINDINGS]:
        # The engine adds a full stop.
        message = finding.message.removesuffix(".")
        if finding.severity == "error":
            validator.asset_fails(level, message)
        else:
            validator.asset_warning(level, message)
    if len(problems) > MOST_FINDINGS:
        validator.asset_warning(level, f"`ucp cache check` lists {len(problems) - MOST_FINDINGS:,} more findings")
    if any(finding.severity == "error" for finding in problems):
        return unreal.DataValidationResult.INVALID
    validator.asset_passes(level)
    return unreal.DataValidationResult.VALID
