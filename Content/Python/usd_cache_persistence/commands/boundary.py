"""What happens at the edge of every command, whichever door it came through."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from datetime import datetime, timezone

from usd_cache_persistence.errors import UcpError


def now() -> datetime:
    return datetime.now(timezone.utc)


@contextlib.contextmanager
def command() -> Iterator[None]:
    """Turn a failure of the file system into a message."""
    try:
        yield
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise UcpError(f"{place}{error.strerror or error}. Check free space and access, and try again.") from error
