import itertools
import os
import signal

import pytest
from support import POCL, Server

os.environ |= POCL

# A shell's background jobs ignore SIGINT, and the programs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server with the default options, for every test that leaves it as it was."""
    running = Server(tmp_path_factory.mktemp("server"), "--threads", 2)
    yield running
    running.stop()


@pytest.fixture
def serve(tmp_path):
    """Starts servers of the test's own: serve(*flags, env=, directory=). They leave the OpenCL
    drivers unloaded, which is much quicker, unless opencl=True."""
    started = []
    numbers = itertools.count()

    def start(*flags, env=None, directory=None, opencl=False):
        directory = directory or tmp_path / f"server{next(numbers)}"
        started.append(Server(directory, *flags, *([] if opencl else ["--no-opencl"]), env=env))
        return started[-1]

    yield start
    for running in started:
        running.stop()


@pytest.fixture
def read(server):
    """What a location file means."""
    return lambda text, **query: server.post("/v1/locations", text, **query).ok().json()


@pytest.fixture
def refusal(server):
    """Why a location file is refused."""
    return lambda text, **query: server.post("/v1/locations", text, **query).problem(400)
