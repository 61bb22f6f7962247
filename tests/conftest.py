import gc
import shutil

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support", "invariants", "gates")

from gates import Team  # noqa: E402
from support import Folder  # noqa: E402

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=200,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Modules and tests live for the whole run, so the collector need not walk them."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def empty_repo(tmp_path_factory):
    """A copy is cheaper than `git init`."""
    folder = Folder(tmp_path_factory.mktemp("empty"))
    folder.git("init", "-q", "--template=", "-b", "main")
    return folder


@pytest.fixture
def folder(tmp_path):
    """A folder outside any git repository."""
    return Folder(tmp_path / "project")


@pytest.fixture
def repo(folder, empty_repo):
    shutil.copytree(empty_repo / ".git", folder / ".git")
    return folder


@pytest.fixture
def team(repo):
    return Team(repo.path)


@pytest.fixture(params=["folder", "repo"])
def project(request):
    """Once with git and once without."""
    return request.getfixturevalue(request.param)
