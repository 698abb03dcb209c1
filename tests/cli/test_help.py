"""The help leads with what most people need, and leaves nothing out."""

import re

import pytest

from usd_cache_persistence.cli import main as cli
from usd_cache_persistence.commands import parser, verbs
from usd_cache_persistence.commands.runner import flags_of

VERBS = verbs.load(cli.MODULES)
FIRST_NEEDED = {"": "ucp cache check", "cache": "ucp cache fix --apply", "world": "ucp world save NAME"}


@pytest.fixture
def help_of(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("NO_COLOR", "1")

    def read(group):
        with pytest.raises(SystemExit, match="0"):
            cli.execute([*group.split(), "--help"])
        return capsys.readouterr().out

    return read


@pytest.mark.parametrize("group", FIRST_NEEDED)
def test_the_help_leads_with_a_few_commands_that_can_be_typed_as_shown(help_of, group):
    lines = help_of(group).splitlines()
    first_screen = lines[:15]
    commands = re.findall(r"^  (ucp .*?)  ", "\n".join(first_screen), re.MULTILINE)
    assert FIRST_NEEDED[group] in commands
    assert 3 <= len(commands) <= 5
    for command in commands:
        verb, _, _ = parser.parse(command.split()[1:], VERBS, cli.Options)
        assert command.startswith(f"ucp {verb.words}")
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize("group", FIRST_NEEDED)
def test_the_usual_list_has_every_verb_with_its_summary(help_of, group):
    listed = re.findall(r"^    (\w+)  +\S", help_of(group).partition("\ncommands:\n")[2], re.MULTILINE)
    words = [verb.words.split() for verb in VERBS]
    expected = {each[1] for each in words if each[0] == group} if group else {each[0] for each in words}
    assert sorted(listed) == sorted(expected)


@pytest.mark.parametrize("owner", [cli.Options, *VERBS], ids=lambda owner: getattr(owner, "words", "global"))
def test_every_flag_is_explained(owner):
    assert [flag.name for _, flag in flags_of(owner) if not flag.more["help"].strip()] == []
