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


@pytest.fixture
def folder(tmp_path):
    """A folder outside any git repository."""
    return Folder(tmp_path / "project")


@pytest.fixture
def repo(folder):
    folder.git("init", "-q", "--template=", "-b", "main")
    return folder


@pytest.fixture
def team(repo):
    return Team(repo.path)


@pytest.fixture(params=["folder", "repo"])
def project(request):
    """Once with git and once without."""
    return request.getfixturevalue(request.param)
