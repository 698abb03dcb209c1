"""Remove a pin from the policy file, so that the stage or asset can be pruned again."""

from __future__ import annotations

from usd_cache_persistence.cache.prune import pin_edits
from usd_cache_persistence.cache.prune.pin_edits import ASSETS, STAGES, Pin
from usd_cache_persistence.commands.cache.common.pinning import PinEdit, PinVerb
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.formats.names import bare
from usd_cache_persistence.project.policy import Policy


class Request(PinVerb):
    def edit(self, policy: Policy, cache: str) -> PinEdit:
        # What was pinned may no longer exist, so it is looked for under both keys.
        as_asset = Pin(ASSETS, bare(self.target))
        as_stage = Pin(STAGES, policy.project.name_of(self.target))
        edit = _unpin(policy, cache, as_asset) or _unpin(policy, cache, as_stage)
        key = ASSETS if pin_edits.is_asset(self.target) else STAGES
        return edit or PinEdit(f"{self.target} was not pinned.", Pin(key, self.target))


def _unpin(policy: Policy, cache: str, pin: Pin) -> PinEdit | None:
    project = policy.project
    in_force = pin_edits.pins_in_force(policy, cache, pin.key)
    others = [pattern for pattern in in_force if not pin_edits.is_same_pin(project, pin, pattern)]
    wider = pin_edits.patterns_covering(project, pin, others)
    if others == in_force:
        if wider:
            raise UcpError(f"{pin.text} is pinned by the pattern {wider[0]}. Unpin that, or narrow it.")
        return None
    lines = pin_edits.pin_lines(policy, cache, pin.key)
    numbers = {line.line for line in lines if pin_edits.is_same_pin(project, pin, line.text)}
    notes = [f"{pattern} still pins it." for pattern in wider]
    return PinEdit(f"Unpinned {pin.text}.", pin, pin_edits.without_lines(policy, numbers), notes)
