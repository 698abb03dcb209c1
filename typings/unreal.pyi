# mypy checks the plugin's engine calls against the headless engine.
from fake_unreal.api import *  # noqa: F403
