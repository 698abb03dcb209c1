import signal
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, Phase, settings

from harbour import Harbour
from scene import Scene
from studio import Files, Studio
from usd_cache_persistence.base import clock

settings.register_profile(
    "seeded",
    phases=[Phase.explicit, Phase.generate],
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# A job that a shell put in the background starts with SIGINT ignored, and so would each process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def no_engine_of_this_machine(monkeypatch):
    for name in ("UCP_ENGINE", "UCP_EDITOR_ARGS", "UCP_LOCK_WAIT"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def studio(unreal_editor):
    return Studio(unreal_editor)


@pytest.fixture
def harbour(unreal_editor):
    return Harbour(unreal_editor)


@pytest.fixture
def project(tmp_path):
    """A project with no engine running."""
    files = Files(tmp_path / "My Game")
    files.write("Game.uproject", '{\n\t"FileVersion": 3,\n\t"EngineAssociation": ""\n}\n')
    return files


@pytest.fixture
def days_pass(monkeypatch):
    def advance(days):
        later = clock.now() + timedelta(days=days)
        monkeypatch.setattr(clock, "now", lambda: later)

    return advance


@pytest.fixture
def scene(unreal_editor):
    return Scene(unreal_editor)
