"""The protocol: methods, connections, and clients that misbehave by accident."""

import contextlib
import json
import os
import re
import signal
import socket
import struct
import time
from pathlib import Path

import pytest
from support import ENDLESS, wait_until

TILE = "/v1/tiles/1/0/0.png"


def read_all(connection):
    return b"".join(iter(lambda: connection.recv(1 << 16), b""))


def talk(server, data):
    with server.connect() as connection:
        connection.sendall(data)
        return read_all(connection)


def test_unknown_paths_and_methods(server):
    assert "/openapi.yaml" in server.get("/v2/render").problem(404)
    answer = server.request("PUT", "/v1/render", "{}")
    answer.problem(405)
    assert answer.headers["Allow"] == "GET, HEAD, POST, OPTIONS"
    assert server.request("POST", "/v1/runs/x").headers["Allow"] == "GET, HEAD, DELETE, OPTIONS"


@pytest.mark.parametrize(
    "path", [TILE, "/v1/render?format=rgba", "/v1/devices", "/healthz", "/none"]
)
def test_head_is_get_without_the_body(server, path):
    got, head = server.get(path), server.request("HEAD", path)
    assert (head.status, head.headers["Content-Length"]) == (got.status, str(len(got.body)))


def test_head_of_a_stream_ends_with_its_headers(server):
    answer = talk(server, b"HEAD /v1/render?stream=true HTTP/1.1\r\nHost: x\r\n\r\n")
    assert answer.startswith(b"HTTP/1.1 200") and answer.index(b"\r\n\r\n") == len(answer) - 4


def test_one_connection_serves_requests_in_order_errors_included(server):
    paths = ["/v1/render?width=8&format=json", "/none", "/v1/render?width=0", "/v1/runs?limit=1"]
    requests = "".join(f"GET {path} HTTP/1.1\r\nHost: x\r\n\r\n" for path in paths)
    answer = talk(server, requests.encode() + b"GET /healthz HTTP/1.0\r\n\r\n")
    assert re.findall(rb"HTTP/1.1 (\d+)", answer) == [b"200", b"404", b"400", b"200", b"200"]


def test_a_body_in_chunks_after_100_continue(server):
    with server.connect() as connection:
        connection.sendall(
            b"POST /v1/render HTTP/1.1\r\nHost: x\r\nConnection: close\r\n"
            b"Expect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        connection.sendall(b'5\r\n{"wid\r\n6\r\nth":7}\r\n0\r\n\r\n')
        assert b"Fractile-Size: 7x768" in read_all(connection)


@pytest.mark.parametrize("count", [128, 256])
def test_many_sockets_ready_at_once(serve, count):
    """libmicrohttpd's own epoll thread would wait here until another socket became ready."""
    server = serve()
    connections = [server.connect() for _ in range(count)]
    wait_until(lambda: server.metric("fractile_http_connections") == count + 1)
    server.process.send_signal(signal.SIGSTOP)
    for connection in connections:
        connection.sendall(f"GET {TILE} HTTP/1.0\r\n\r\n".encode())
    server.process.send_signal(signal.SIGCONT)
    for connection in connections:
        with connection:
            assert read_all(connection).startswith(b"HTTP/1.1 200")


def test_silent_and_dripping_clients_are_dropped(serve):
    server = serve("--idle-seconds", 0.3)
    silent, dripping = server.connect(), server.connect()
    dripping.sendall(b"GET /healthz HTTP/1.1\r\nX-Slow: ")
    with pytest.raises(ConnectionError):
        for _ in range(1000):
            dripping.sendall(b"a")
            time.sleep(0.02)
    assert silent.recv(1) == b""
    silent.close()
    dripping.close()


def test_a_render_may_outlast_the_idle_time(serve):
    server = serve("--threads", 1, "--idle-seconds", 0.3, "--max-seconds", 1.2)
    server.post("/v1/render", ENDLESS).problem(504)


def post(path, fields):
    body = json.dumps(fields)
    return f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


def ask_and_half_close(server, request):
    """As `nc -N` does. Gives the status of each response, and the last one's body."""
    with server.connect() as connection:
        connection.sendall(request)
        connection.shutdown(socket.SHUT_WR)
        answer = read_all(connection)
    return re.findall(rb"HTTP/1.1 (\d+)", answer), answer.rpartition(b"\r\n\r\n")[2]


@pytest.mark.parametrize("path", ["/v1/runs?label=none", "/v1/orbit?px=1&py=1", TILE + "?rotate=8"])
def test_a_client_that_half_closes_is_answered(server, path):
    statuses, body = ask_and_half_close(server, f"GET {path} HTTP/1.1\r\nHost: x\r\n\r\n".encode())
    assert (statuses[-1], body) == (b"200", server.get(path).body)


def test_a_client_that_half_closes_may_wait_for_long_work(serve):
    server = serve("--threads", 1, "--max-seconds", 1.5)
    statuses, _ = ask_and_half_close(server, post("/v1/render", ENDLESS))
    assert (statuses[0], statuses[-1]) == (b"100", b"504")


@pytest.mark.parametrize("version", [b"1.0", b"1.1"])
@pytest.mark.parametrize("stream", [False, True])
def test_work_is_cancelled_for_a_client_that_half_closes_and_then_leaves(serve, version, stream):
    server = serve("--threads", 1)
    request = post("/v1/render", {**ENDLESS, "id": "left", "stream": stream})
    with server.connect() as connection:
        connection.sendall(request.replace(b"1.1", version, 1))
        connection.shutdown(socket.SHUT_WR)
        if stream:
            connection.recv(1 << 16)  # or closing would reset the connection
    assert "disconnected" in wait_until(lambda: server.get("/v1/runs/left").json().get("error"))


LARGE = {"width": 2000, "height": 1000, "iterations": 2, "format": "rgba", "id": "large"}


def slow_client(server, fields):
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect((server.host, server.port))
    connection.sendall(post("/v1/render", fields).replace(b"HTTP/1.1", b"HTTP/1.0"))
    return connection


@pytest.mark.parametrize("stream", [False, True])
def test_a_steady_reader_is_not_idle_while_the_kernel_drains(serve, stream):
    server = serve("--idle-seconds", 1)
    with slow_client(server, {**LARGE, "stream": stream}) as connection:
        answer, hurry_at = b"", time.monotonic() + 3
        while time.monotonic() < hurry_at:
            answer += connection.recv(4096)
            time.sleep(0.02)
        answer += read_all(connection)
    assert len(answer.partition(b"\r\n\r\n")[2]) == 2000 * 1000 * 4
    assert server.get("/v1/runs/large").json()["status"] == "done"


@pytest.mark.parametrize("stream", [False, True])
def test_a_reader_that_stops_is_dropped_and_its_run_says_so(serve, stream):
    server = serve("--idle-seconds", 0.5)
    with slow_client(server, {**LARGE, "stream": stream}):
        error = wait_until(lambda: server.get("/v1/runs/large").json().get("error"))
    assert "stopped reading" in error
    assert server.get("/v1/runs/large").json()["status"] == "cancelled"


@pytest.mark.parametrize("count", [2000, 15000])
def test_any_number_of_parameters_gets_an_answer(server, count):
    query = "&".join(f"p{number:x}" for number in range(count))
    server.get(f"{TILE}?{query}&iterations=7").ok()
    server.get(f"/v1/render?{query}").problem(400, "p0")
    server.get("/v1/render?" + "a=1&" * count).problem(400, "a")


def test_too_many_headers_get_an_answer(server):
    request = b"GET /healthz HTTP/1.1\r\nHost: x\r\n" + b"a: b\r\n" * 5000 + b"\r\n"
    assert talk(server, request).startswith(b"HTTP/1.1 431")


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_every_line_of_if_none_match_counts(server, method):
    etag = server.get(TILE).headers["ETag"]
    lines = f'If-None-Match: "one"\r\nif-none-match: "two", {etag}\r\nIf-None-Match: "three"\r\n'
    answer = talk(server, f"{method} {TILE} HTTP/1.0\r\n{lines}\r\n".encode())
    assert answer.startswith(b"HTTP/1.1 304")


def vanish(server, data, read=0, reset=False):
    with server.connect() as connection:
        connection.sendall(data)
        if read:
            connection.recv(read, socket.MSG_WAITALL)
        if reset:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def test_clients_that_vanish_at_any_stage_leak_nothing(serve):
    """Under a sanitizer, the server's exit status adds that no memory was lost."""
    server = serve("--threads", 1, "--max-body-kb", 1)
    files = Path(f"/proc/{server.process.pid}/fd")
    server.get("/v1/runs").ok()
    wait_until(lambda: server.metric("fractile_http_connections") == 1)
    sockets_before = count_sockets(files)

    large = {"width": 2000, "height": 2000, "iterations": 4, "format": "rgba"}
    benchmark = {"kind": "engines", "request": {**ENDLESS, "shortcuts": False}}
    for reset in (False, True):
        endless = post("/v1/render", ENDLESS)
        for length in (0, 3, 28, 40, len(endless) - 5, len(endless)):
            vanish(server, endless[:length], reset=reset)
        for path in (TILE, TILE, "/v1/orbit", "/none"):
            vanish(server, post(path, ENDLESS), reset=reset)
        vanish(server, b"GET /v1/runs HTTP/1.1\r\nHost: x\r\n\r\n", reset=reset)
        vanish(server, post("/v1/render", {"label": "x" * 2000})[:500], reset=reset)
        vanish(server, post("/v1/render", large), 1000, reset)
        vanish(server, post("/v1/render", {**large, "stream": True}), 1000, reset)
        vanish(server, post("/v1/render", {**ENDLESS, "stream": True}), 10, reset)
        vanish(server, post("/v1/benchmarks", benchmark), reset=reset)
        vanish(server, post("/v1/benchmarks?format=ndjson", benchmark), 10, reset)

    wait_until(lambda: server.metric("fractile_http_requests_in_flight") == 1)
    wait_until(lambda: server.metric("fractile_http_connections") == 1)
    for gauge in ("memory_in_flight_bytes", "jobs_queued", "jobs_running"):
        assert server.metric("fractile_" + gauge) == 0
    wait_until(lambda: count_sockets(files) <= sockets_before)
    server.get(TILE).ok()


def count_sockets(files):
    count = 0
    for file in files.iterdir():
        with contextlib.suppress(FileNotFoundError):  # closed meanwhile
            count += os.readlink(file).startswith("socket:")
    return count
