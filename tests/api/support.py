"""A real server in its own process, and a client that holds every answer to openapi.yaml."""

import contextlib
import hashlib
import http.client
import json
import os
import signal
import socket
import subprocess
import time
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import contract

ROOT = Path(__file__).resolve().parents[2]
FRACTILE = Path(os.environ.get("FRACTILE_BIN", ROOT / "build/release/fractile")).resolve()
SCENES = json.loads((ROOT / "tests/scenes.json").read_text())
TIMEOUT = 60

# What the tests start loads PoCL alone, whichever drivers the host has, unless it is given another.
POCL = {"OCL_ICD_VENDORS": "libpocl.so.2"}

# Every sample is inside the set, and takes a billion steps: it never ends unless it is cancelled.
ENDLESS = {"re": "0", "im": "0", "span": "0.1", "iterations": 10**9, "shortcuts": "false"}

# It takes about a second, and its rows finish steadily.
SLOW = {**ENDLESS, "re": "-0.5", "span": "1", "iterations": 45000, "width": 500, "height": 600}
SLOW |= {"engine": "cpu", "threads": 1}

ASYNC = {"Prefer": "respond-async"}


def wait_until(condition: Callable[[], Any], timeout: float = TIMEOUT) -> Any:
    """Returns the first true value that condition gives."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return value


def await_checkpoint(directory: Path, timeout: float = TIMEOUT, another: bool = False) -> Path:
    """Waits until a run that is stored below this folder has a checkpoint, or makes another."""

    def present() -> set[tuple[Path, bytes]]:
        with contextlib.suppress(FileNotFoundError):
            return {(path, path.read_bytes()) for path in directory.rglob("checkpoint")}
        return set()

    before = present() if another else set()
    return wait_until(lambda: present() - before, timeout).pop()[0]


def run(*arguments: object, env: Mapping[str, str] | None = None, **options: Any) -> Any:
    """Runs the program to its end, and captures its output as bytes."""
    return subprocess.run(
        [FRACTILE, *map(str, arguments)],
        env={**os.environ, **(env or {})},
        capture_output=True,
        check=False,
        **{"timeout": TIMEOUT, **options},
    )


def content(body: bytes) -> str:
    """A digest of a body; of a PNG, with its data inflated. ISA-L 2.30 mixes an address into its
    first hash, so now and then a thread deflates the same pixels another way."""
    if not body.startswith(b"\x89PNG"):
        return hashlib.sha256(body).hexdigest()
    digest, inflater, at = hashlib.sha256(), zlib.decompressobj(), 8
    while at < len(body):
        end = at + 8 + int.from_bytes(body[at : at + 4], "big")
        kind, data = body[at + 4 : at + 8], body[at + 8 : end]
        digest.update(inflater.decompress(data) if kind == b"IDAT" else kind + data)
        at = end + 4
    assert inflater.eof
    return digest.hexdigest()


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)

    def ok(self) -> "Response":
        assert self.status == 200, self.body
        return self

    def problem(self, status: int, field: str | None = None) -> str:
        """Asserts that this is such a problem, and returns its detail."""
        assert self.status == status, self.body[:500]
        assert self.headers["Content-Type"] == "application/problem+json"
        if field:
            assert self.json().get("field") == field, self.body
        return self.json()["detail"]


class Server:
    """`fractile serve` on a free port. Its history is in directory/data."""

    def __init__(
        self,
        directory: Path,
        *flags: object,
        env: Mapping[str, str] | None = None,
        program: Path = FRACTILE,
    ) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.data_dir = directory / "data"
        self.log_path = directory / "server.log"
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [program, "serve", "--port", "0", "--data-dir", self.data_dir, *map(str, flags)],
                env={**os.environ, **(env or {})},
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        line = self.process.stdout.readline()
        assert line.startswith("listening on "), self.log()
        self.url = line.split()[-1]
        self.host, self.port = urlsplit(self.url).hostname, urlsplit(self.url).port

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def stop(self) -> None:
        """Ends it as an operator would. A sanitizer's report fails here, leaks included."""
        if self.process.returncode is None:
            self.process.send_signal(signal.SIGTERM)
            try:
                assert self.process.wait(TIMEOUT) == 0, self.log()[-4000:]
            finally:
                self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def connect(self) -> socket.socket:
        return socket.create_connection((self.host, self.port), TIMEOUT)

    def send(
        self,
        method: str,
        path: str,
        body: Any = None,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> http.client.HTTPConnection:
        """Sends a request and does not wait. A body that is not bytes or text goes as JSON."""
        if not isinstance(body, bytes | str | None):
            body = json.dumps(body)
        connection = http.client.HTTPConnection(self.host, self.port, timeout=TIMEOUT)
        connection.request(
            method,
            f"{path}?{urlencode(query)}" if query else path,
            body.encode() if isinstance(body, str) else body,
            dict(headers or {}),
        )
        return connection

    def request(self, method: str, path: str, body: Any = None, **options: Any) -> Response:
        response = receive(self.send(method, path, body, **options))
        contract.check(method, urlsplit(path).path, response)
        return response

    def get(self, path: str, headers: Mapping[str, str] | None = None, **query: Any) -> Response:
        return self.request("GET", path, query=query, headers=headers)

    def post(
        self, path: str, body: Any = None, headers: Mapping[str, str] | None = None, **query: Any
    ) -> Response:
        return self.request("POST", path, body, query=query, headers=headers)

    def delete(self, path: str) -> Response:
        return self.request("DELETE", path)

    def render(self, **fields: Any) -> Response:
        """A render that must succeed."""
        return self.post("/v1/render", fields).ok()

    def submit(self, body: Any, path: str = "/v1/render") -> str:
        """Starts a job, and returns its id."""
        answer = self.post(path, body, ASYNC)
        assert answer.status == 202, answer.body[:500]
        assert answer.headers["Location"] == "/v1/runs/" + answer.json()["id"]
        return answer.json()["id"]

    def finish(self, name: str, status: str = "done") -> Any:
        """The record of a run, once it has ended in this way."""

        def ended() -> Any:
            record = self.get(f"/v1/runs/{name}").ok().json()
            return record if record["status"] not in ("queued", "running") else time.sleep(0.02)

        record = wait_until(ended, TIMEOUT)
        assert record["status"] == status, record["error"]
        return record

    def result(self, name: str) -> Response:
        return self.get(self.finish(name)["result"]["url"]).ok()

    def metric(self, *names: str) -> float:
        """The sum of samples in one scrape, each named with its labels. An absent one is 0."""
        lines = self.get("/metrics").body.decode().splitlines()
        wanted = tuple(name + " " for name in names)
        return sum(float(line.split()[-1]) for line in lines if line.startswith(wanted))


def receive(connection: http.client.HTTPConnection) -> Response:
    """Reads the answer to Server.send(), and closes the connection."""
    try:
        answer = connection.getresponse()
        return Response(answer.status, answer.headers, answer.read())
    finally:
        connection.close()
