"""Stages that are named by, or depend on, an address that only a resolver can follow."""

import pytest

from studio import CACHE, directory, reasons
from usd_cache_persistence.stages import uris

pytestmark = directory
URI = "ayon://show/crate?product=model&version=latest"


@pytest.fixture
def resolver(studio, monkeypatch):
    """A resolver is a compiled plugin, so a table stands in for one."""
    table = {}
    monkeypatch.setattr(uris, "resolve", lambda uri: str(studio.root / table[uri]) if uri in table else "")
    return table


def test_a_dependency_that_no_resolver_knows_is_a_warning_with_the_reason(studio):
    studio.warm("a", texture="ayon://show/crate")
    (finding,) = studio.files.check().findings
    assert (finding.severity, finding.code) == ("warning", "unchecked-uri")
    assert (
        "cannot be checked, and was warmed without ayon://show/crate, because no installed resolver" in finding.message
    )


def test_a_stage_that_no_resolver_knows_fails_with_the_reason(studio):
    studio.policy(f"+Stages={URI}")
    (stage,) = studio.cache.warm().stages
    assert (stage.stage, "no installed resolver knows ayon:" in stage.error) == (URI, True)
    assert [finding.code for finding in studio.files.check().findings] == ["warm-failed"]


@pytest.mark.parametrize("named_by", ["+Stages", "+PinnedStages", "an actor"])
def test_with_a_resolver_a_uri_is_a_stage_that_follows_its_publishes(studio, resolver, named_by):
    if named_by == "an actor":
        studio.cache.warm(studio.stage("other"))
        studio.editor.create_map("/Game/Set", [studio.stage_actor("Set", f"@identifier:{URI}", CACHE)])
    studio.policy("+Maps=/Game/Set" if named_by == "an actor" else f"{named_by}={URI}")
    for version in (1, 2):
        resolver[URI] = studio.stage("crate", revision=version, file=f"crate_v{version}")
        assert [(stage.stage, stage.outcome) for stage in studio.cache.warm().stages] == [(URI, "warmed")]
    # The address may lead to the first version again tomorrow, and no file would show that.
    assert (len(studio.cache.list("SM_crate*")), reasons(studio.files.prune())) == (2, [])
    checked = studio.files.check(strict=True)
    assert (checked.ok, [finding.severity for finding in checked.findings]) == (True, ["note"])
