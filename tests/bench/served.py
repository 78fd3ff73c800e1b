"""What the benchmarks of whole requests share."""

import contextlib
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1] / "api"))
from support import SCENES, Server  # noqa: E402

__all__ = ["SCENES", "Server", "cpu_seconds", "cpu_server"]


@contextlib.contextmanager
def cpu_server(*flags: object) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), "--no-opencl", "--max-seconds", 600, *flags)
        try:
            yield server
        finally:
            server.stop()


def cpu_seconds(server: Server, path: str, body: dict[str, Any]) -> float:
    """Of the whole process, by the clock that clock_getcpuclockid() would name."""
    clock = ~server.process.pid << 3 | 2
    before = time.clock_gettime(clock)
    response = server.send("POST", path, body).getresponse()
    assert response.status == 200, response.read()
    while response.read(1 << 20):
        pass
    return time.clock_gettime(clock) - before
