"""The time of day. Whatever needs it asks here."""

from datetime import datetime, timezone


def now() -> datetime:
    return datetime.now(timezone.utc)


def local_time(moment: str) -> str:
    return datetime.fromisoformat(moment).astimezone().strftime("%Y-%m-%d %H:%M:%S")
