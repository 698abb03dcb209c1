import json

from usd_cache_persistence.formats.uproject import PLUGIN, UProject


def test_plugins_that_are_added_to_a_one_line_file_are_indented_alike(tmp_path):
    file = tmp_path / "Game.uproject"
    file.write_text('{"Plugins": []}')
    text = UProject(file).with_plugins(["USDImporter", PLUGIN]).decode()
    assert json.loads(text)["Plugins"] == [
        {"Name": "USDImporter", "Enabled": True},
        {"Name": PLUGIN, "Enabled": True, "TargetAllowList": ["Editor"]},
    ]
    assert {line.index('"') for line in text.splitlines()[1:] if '"' in line} == {3}
