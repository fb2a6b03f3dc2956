import pytest

from lit_symrank.integration import registry, workers


@pytest.fixture
def add_method():
    """Registers methods for one test."""
    names = []

    def add(name, solve, **options):
        names.append(name)
        return registry.register(registry.Method(name, solve, **options), replace=True)

    yield add
    for name in set(names):
        registry.unregister(name)


@pytest.fixture
def warm():
    """For tests with short timeouts, which would otherwise be spent on starting up."""
    workers.call(int, cpu_limit=5)
