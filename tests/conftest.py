import gc
import os
import shutil
import sys
import tempfile

import pytest
from hypothesis import HealthCheck, settings

sys.dont_write_bytecode = False  # or each worker compiles every test again in each run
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


def can_hold_the_tests(folder):
    """The tests run installed programs, and set extended attributes."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            os.setxattr(probe.fileno(), "user.probe", b"")
    except OSError:
        return False
    return shutil.disk_usage(folder).free > 2 << 30 and not os.statvfs(folder).f_flag & os.ST_NOEXEC


def pytest_configure():
    """Git's many small files cost less in memory. Set TMPDIR to test on a disk."""
    if sys.platform == "linux" and "TMPDIR" not in os.environ and can_hold_the_tests("/dev/shm"):
        os.environ["TMPDIR"] = tempfile.tempdir = "/dev/shm"


def pytest_collection_modifyitems(items):
    """The long files go first, so that no core is idle at the end."""
    rank = {"workflows": -1, "server": -1, "cli": 1, "pins": 1, "report": 1}
    items.sort(key=lambda item: rank.get(item.path.parent.name, 0))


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
