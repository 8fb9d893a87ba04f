from pathlib import Path

import pytest

pytest.register_assert_rewrite("program")

from program import Program  # noqa: E402


@pytest.fixture(scope="session")
def cache(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def ricci(tmp_path: Path, cache: Path) -> Program:
    return Program(tmp_path, {"RICCI_CACHE_DIR": str(cache)})
