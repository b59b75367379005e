import pytest

from tests.station.web import Web


@pytest.fixture
def web():
    with Web() as server:
        yield server
