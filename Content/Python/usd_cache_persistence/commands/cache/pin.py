"""Never prune a stage or an asset."""

from usd_cache_persistence.cache import pins
from usd_cache_persistence.commands.cache.common import PinVerb
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import Policy


class Request(PinVerb):
    def edit(self, project: Project, policy: Policy, cache: str) -> pins.Edit:
        key, pin = pins.checked(project, self.target)
        if any(pins.same(project, key, pin, other) for other in pins.pins_in_force(policy, cache, key)):
            return pins.Edit(f"{pin} is already pinned.", key, pin)
        return pins.Edit(f"Pinned {pin}. `cache warm` keeps it warm.", key, pin, pins.with_pin(policy, cache, key, pin))
