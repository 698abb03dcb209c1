"""The part of `doctor` that needs no engine."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator

from usd_cache_persistence.config.policy import Policy
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.findings import Finding
from usd_cache_persistence.project import Project
from usd_cache_persistence.working_copy import is_read_only


def check_project(project: Project) -> Iterator[Finding]:
    file = project.policy_file
    try:
        Policy(project)
    except UsageError as error:
        yield Finding("error", f"Policy file: {error}")
    else:
        state = "is valid" if file.exists() else "does not exist, so the defaults apply. `cache pin` creates it"
        yield Finding("note", f"Policy file: {file} {state}.")
    if is_read_only(file):
        yield Finding("warning", "The policy file is read-only. Check it out before pinning from the terminal.")
    for folder in (project.store, *([] if project.sandboxed else [project.root / "Content"])):
        existing = next(place for place in (folder, *folder.parents) if place.exists())
        try:
            tempfile.TemporaryFile(dir=existing).close()
        except OSError as error:
            yield Finding("error", f"Write access: {existing} cannot be written ({error.strerror}). Grant access.")
        else:
            yield Finding("note", f"Write access: {folder} is writable.")
