"""The reference pages say what the code does."""

import re

import pytest

import api_reference
import reference
from manual import PAGES, text_of
from studio import REPOSITORY
from usd_cache_persistence.base.findings import CODES
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.cli.main import MODULES
from usd_cache_persistence.commands.verbs import load
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import CACHE_KEYS, CHECK_KEYS, WORLD_KEYS, Policy

POLICY_KEYS = {*CACHE_KEYS, *WORLD_KEYS, *CHECK_KEYS}


def first_column(page):
    """Return the code in the first column of every table row."""
    return re.findall(r"^\| `([^`]+)` \|", text_of(page), re.MULTILINE)


def test_the_command_reference_is_what_the_verbs_say():
    assert text_of("docs/commands.md") == reference.page(), "Run tests/support/reference.py."


def test_the_api_reference_is_what_the_docstrings_say():
    assert text_of("docs/api.md") == api_reference.page(text_of("docs/api.md")), "Run tests/support/reference.py."


def test_every_finding_has_one_row():
    assert sorted(first_column("docs/findings.md")) == sorted(CODES)


def test_the_glossary_has_every_kind_of_entry():
    assert sorted(first_column("docs/glossary.md")) == sorted(kind.value for kind in Kind)


def test_every_policy_key_has_one_row():
    assert sorted(key.lstrip("+") for key in first_column("docs/policy.md")) == sorted(POLICY_KEYS)


def test_the_example_policy_is_valid_and_has_every_key(project):
    (example,) = re.findall(r"```ini\n(.*?)```", text_of("docs/policy.md"), re.DOTALL)
    project.write("Config/DefaultUSDCachePersistence.ini", example)
    policy = Policy(Project.at(project.root / "Game.uproject"))
    assert {setting.key for setting in policy.ini.settings} == POLICY_KEYS


def test_every_verb_that_a_page_names_exists():
    verbs = {verb.words for verb in load(MODULES)}
    named = {words for page in PAGES for words in re.findall(r"(?:`|ucp )((?:cache|world) [a-z]+)\b", text_of(page))}
    assert len(named) > 20
    assert named - verbs == set()


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    file = REPOSITORY / page
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text_of(page)):
        target = file.parent / name if name else file
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8", "replace"), re.MULTILINE)
        assert anchor in ("", *(re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings)), name
