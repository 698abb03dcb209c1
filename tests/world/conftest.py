import pytest

from bay import Bay


@pytest.fixture
def bay(unreal_editor):
    return Bay(unreal_editor)
