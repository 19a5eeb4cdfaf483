import pytest

from seating import Agent, open_shop


@pytest.fixture
def root(tmp_path):
    return open_shop(tmp_path)


@pytest.fixture
def ann(root):
    return Agent(root, "ann")


@pytest.fixture
def bob(root):
    return Agent(root, "bob")


@pytest.fixture
def nobody(root):
    return Agent(root)
