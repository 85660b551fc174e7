import pytest

from massgen_core.store.log import Store


@pytest.fixture
def store():
    with Store() as opened:
        yield opened
