"""Protect an asset, or all that a stage uses, from being pruned. The pin is written to the policy file."""

from usd_cache_persistence.cache.prune import pin_edits
from usd_cache_persistence.commands.cache.common.pinning import PinEdit, PinVerb
from usd_cache_persistence.project.policy import Policy


class Request(PinVerb):
    def edit(self, policy: Policy, cache: str) -> PinEdit:
        pin = pin_edits.pin_for(policy.project, self.target)
        in_force = pin_edits.pins_in_force(policy, cache, pin.key)
        if any(pin_edits.is_same_pin(policy.project, pin, other) for other in in_force):
            return PinEdit(f"{pin.text} is already pinned.", pin)
        effect = "`ucp cache warm` keeps it warm." if pin.key == pin_edits.STAGES else "No prune removes it."
        return PinEdit(f"Pinned {pin.text}. {effect}", pin, pin_edits.with_pin(policy, cache, pin))
