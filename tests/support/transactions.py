"""A transaction that a test drives step by step."""

import contextlib

from studio import CACHE
from usd_cache_persistence.api.context import context_for
from usd_cache_persistence.cache.changes.journal import Action
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.cache.common.access import begin, locked


@contextlib.contextmanager
def transaction():
    """Gives a transaction, and a function that surveys a cache as it is then."""
    context = context_for(None)

    def survey(cache=CACHE):
        with locked(context, cache) as workspace:
            return Survey(workspace)

    yield begin(context, Action.FIX), survey
