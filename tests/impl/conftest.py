import pytest

from cfm_impl.ladder import climb, exact


@pytest.fixture(autouse=True)
def fresh_recordings():
    """Each test records its own formulas, so that it does not depend on those before it."""
    climb._rung.cache_clear()
    exact.BallOps.cache_clear()
