"""Take a pin out of the policy file."""

from usd_cache_persistence.cache import pins
from usd_cache_persistence.commands.cache.common import PinVerb
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.formats.names import bare
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import Policy


class Request(PinVerb):
    def edit(self, project: Project, policy: Policy, cache: str) -> pins.Edit:
        for key, pin in ((pins.ASSETS, bare(self.target)), (pins.STAGES, project.name_of(self.target))):
            patterns = pins.pins_in_force(policy, cache, key)
            others = [pattern for pattern in patterns if not pins.same(project, key, pin, pattern)]
            wider = pins.covering(project, key, pin, others)
            if others != patterns:
                lines = {s.line for s in pins.pin_lines(policy, cache, key) if pins.same(project, key, pin, s.text)}
                notes = [f"{pattern} still pins it." for pattern in wider]
                return pins.Edit(f"Unpinned {pin}.", key, pin, pins.without_lines(policy, lines), notes)
            if wider:
                raise UcpError(f"{pin} is pinned by the pattern {wider[0]}. Unpin that, or narrow it.")
        key = pins.ASSETS if pins.is_asset(self.target) else pins.STAGES
        return pins.Edit(f"{self.target} was not pinned.", key, self.target)
