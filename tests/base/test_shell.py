"""A command that we print can be pasted, whatever a file is called."""

import json
import shutil
import subprocess
import sys

import pytest

from usd_cache_persistence.base.shell import Shell, quoted

ODD_NAMES = [
    "plain.usda",
    "two words.usda",
    "it's.usda",
    'say "hi".usda',
    "$(touch ran).usda",
    "`touch ran`.usda",
    "$HOME.usda",
    "%PATH%.usda",
    "a;b.usda",
    "a&b.usda",
    "a|b.usda",
    "(a).usda",
    "[a].usda",
    "{a,b}.usda",
    "~a.usda",
    "#a.usda",
    "a!b.usda",
    "@a,b.usda",
    "back\\slash.usda",
    "stühle \u2018neu\u2019.usda",
]


@pytest.mark.skipif(not shutil.which("bash") or sys.platform == "win32", reason="it needs a POSIX shell")
def test_every_name_reaches_the_program_whole_and_none_is_run(tmp_path):
    program = [sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))"]
    line = " ".join(quoted(word, Shell.POSIX) for word in (*program, *ODD_NAMES))
    printed = subprocess.run(["bash", "-c", line], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert json.loads(printed) == ODD_NAMES
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("word", "in_powershell", "in_cmd"),
    [
        ("USD/a.usda", "USD/a.usda", "USD/a.usda"),
        ("a b&c,d.usda", '"a b&c,d.usda"', '"a b&c,d.usda"'),
        ("$(calc).usda", "'$(calc).usda'", '"$(calc).usda"'),
        ("it's \u2018$5\u2019", "'it''s \u2018\u2018$5\u2019\u2019'", '"it\'s \u2018$5\u2019"'),
        ("%PATH%", "'%PATH%'", '""^%"PATH"^%""'),
    ],
)
def test_windows_shells_get_their_own_quoting(word, in_powershell, in_cmd):
    assert (quoted(word, Shell.POWERSHELL), quoted(word, Shell.CMD)) == (in_powershell, in_cmd)
