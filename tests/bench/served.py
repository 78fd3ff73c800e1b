"""What the benchmarks of whole requests share."""

import contextlib
import ctypes
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1] / "api"))
from support import FRACTILE, SCENES, Server, receive  # noqa: E402

__all__ = ["FRACTILE", "SCENES", "Server", "cpu_clock", "cpu_seconds", "cpu_server", "receive"]


@contextlib.contextmanager
def cpu_server(*flags: object) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), "--no-opencl", "--max-seconds", 600, *flags)
        try:
            yield server
        finally:
            server.stop()


def cpu_clock(server: Server) -> float:
    """The seconds that all its threads have used."""
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(server.process.pid, ctypes.byref(clock)) == 0
    return time.clock_gettime(clock.value)


def cpu_seconds(server: Server, path: str, body: dict[str, Any]) -> float:
    before = cpu_clock(server)
    response = server.send("POST", path, body).getresponse()
    assert response.status == 200, response.read()
    while response.read(1 << 20):
        pass
    return cpu_clock(server) - before
