"""What `cache pin` and `cache unpin` share."""

from __future__ import annotations

import abc
from collections.abc import Sequence
from typing import NamedTuple

from usd_cache_persistence.cache.prune.pin_edits import STAGES, Pin
from usd_cache_persistence.commands.cache.common.verbs import CacheVerb
from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Context, Needs, flag
from usd_cache_persistence.project.policy import Policy


class PinEdit(NamedTuple):
    """What a verb has decided about a pin, and what to tell the user."""

    text: str
    pin: Pin
    # The whole policy file, if it is to change.
    content: bytes | None = None
    notes: Sequence[str] = ()


class PinVerb(CacheVerb[Message]):
    """A verb that edits one line of the policy file. It needs no editor."""

    needs = Needs.PROJECT
    target: str = flag(
        "STAGE-OR-ASSET",
        "a stage such as USD/Hero.usda, an asset such as /Game/UsdAssets/MI_Hero, or a pattern",
        str.strip,
    )

    @abc.abstractmethod
    def edit(self, policy: Policy, cache: str) -> PinEdit: ...

    def run(self, context: Context) -> Message:
        project = context.project
        with project.lock("policy", "the policy file"):
            policy = Policy(project)
            edit = self.edit(policy, self.cache or policy.default_cache)
            if edit.content is not None:
                context.changes.note([project.policy_file])
                context.working_copy().write(project.policy_file, edit.content)
        kind = "stage" if edit.pin.key == STAGES else "asset"
        facts = {"pin": edit.pin.text, "kind": kind, "changed": edit.content is not None}
        return Message(edit.text, facts, context.changes, edit.notes)
