"""The profiles that the launcher ships. They can change under a document's hash.

So what is filled in from here is an estimate: it may raise a warning or a risk, and passes nothing.
"""

from typing import NamedTuple

DEFAULT_PROFILE = "coding-agent"  # of level 5
READ = ["/etc"]
EXEC = ["/usr", "/lib", "/lib64", "/bin", "/sbin"]


class Profile(NamedTuple):
    folders: tuple[str, ...]  # that it writes in the workspace; "" is all of it
    ports: tuple[int, ...] = ()
    max_memory_mb: int = 0
    max_pids: int = 0
    other_writes: tuple[str, ...] = ()


PROFILES = {
    "coding-agent": Profile(("",), (443,), 4096, 512),
    "hello-world": Profile((), (), 64, 8),
    "newsroom-agent": Profile(("/out",), (443,), 1024, 64),
    "tool-server": Profile((), (), 512, 16),
    "vault-cli": Profile(("/vault",), (443,), 512, 16, ("/tmp",)),
    "web-fetch": Profile(("/out",), (80, 443), 256, 16),
}
ANY_OTHER = Profile(("",))
