import pytest

import tinct


@pytest.fixture
def scene():
    with tinct.Scene(threads=2) as empty_scene:
        yield empty_scene
