"""The time of day. Whatever needs it asks here, so that a test can let days pass."""

from datetime import datetime, timezone


def now() -> datetime:
    """Return the time in UTC."""
    return datetime.now(timezone.utc)


def local_time(moment: str) -> str:
    """Format a stored ISO time for a person, in this machine's time zone."""
    return datetime.fromisoformat(moment).astimezone().strftime("%Y-%m-%d %H:%M:%S")
