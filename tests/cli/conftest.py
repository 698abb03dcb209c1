import pytest


@pytest.fixture(autouse=True)
def processes_keep_their_bytecode(monkeypatch):
    """These tests start hundreds of processes. Where this variable is set, each would compile the plugin anew."""
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
