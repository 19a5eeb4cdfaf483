import pytest


@pytest.fixture(scope="module", autouse=True)
def cached_bytecode():
    """These tests start many processes, and without it each would compile the whole engine again."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield
