"""The base classes of the cache verbs."""

from __future__ import annotations

import abc
import os
from typing import Any

from usd_cache_persistence.base import collector
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.cache.common.access import looking
from usd_cache_persistence.commands.runner import Context, Needs, Outcome, R, Remote, Verb, flag
from usd_cache_persistence.formats.names import parse_package
from usd_cache_persistence.project.policy import Policy, with_variables


class CacheVerb(Verb[R]):
    """A verb about one cache. It is first tried on the project's files, and goes to an editor if it has to."""

    needs = Needs.SOURCE
    names_its_source = True
    cache: str | None = flag(
        "--cache",
        "work on this cache only (default: the project's default cache; check, fix, relink and undo cover every cache)",
        parse_package,
        metavar="/Game/Path",
    )

    def from_terminal(self, context: Context, editor: Remote) -> Outcome:
        # A mistake in the policy file is found before the editor has spent minutes starting.
        Policy(context.project)
        return super().from_terminal(context, editor)


class LookVerb(CacheVerb[R]):
    """A verb that only reads, and needs nothing but a survey of the cache."""

    @abc.abstractmethod
    def answer(self, survey: Survey) -> R: ...

    @collector.paused()
    def run(self, context: Context) -> R:
        with looking(context, self.cache) as survey:
            return self.answer(survey)


def paths_of(items: Any) -> list[str]:
    """Convert an argument that is one path, or any nesting of lists of paths."""
    if isinstance(items, (str, os.PathLike)):
        return [with_variables(os.fspath(items))]
    return [path for item in items for path in paths_of(item)]
