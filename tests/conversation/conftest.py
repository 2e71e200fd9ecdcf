import pytest

from support.conversation_harness import Harness


@pytest.fixture
def talk(profile):
    return Harness(profile)
