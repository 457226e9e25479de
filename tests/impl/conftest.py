import pytest

from cfm_impl.ladder import climb


@pytest.fixture(autouse=True)
def fresh_recordings():
    """Each test records its own formulas, so that it does not depend on those before it."""
    climb._rung.cache_clear()
