"""Making the writers of a lock wait for each other. The system does it, so no file is left."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress


@contextmanager
def turn_to_write(folders: Iterable[str]) -> Iterator[None]:
    with ExitStack() as held:
        for folder in sorted(set(folders)):  # in one order, so that no two wait for each other
            # Where the file system has no locks, each write still checks what it replaces.
            with suppress(OSError):
                _wait_for(folder, held)
        yield


if sys.platform == "win32":

    def _wait_for(folder: str, held: ExitStack) -> None:
        import ctypes
        from hashlib import sha256

        system = ctypes.WinDLL("kernel32")
        system.CreateMutexW.restype = ctypes.c_void_p
        name = sha256(os.fsencode(os.path.normcase(os.path.realpath(folder)))).hexdigest()
        mutex = ctypes.c_void_p(system.CreateMutexW(None, False, f"sharness-lint-{name}"))
        held.callback(system.CloseHandle, mutex)
        timed_out = 0x102  # waiting in short spells lets Ctrl-C through
        while system.WaitForSingleObject(mutex, 200) == timed_out:
            pass
        held.callback(system.ReleaseMutex, mutex)

else:

    def _wait_for(folder: str, held: ExitStack) -> None:
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        held.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
