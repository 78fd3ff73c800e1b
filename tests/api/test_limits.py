"""Each limit lets through what is just within it, and refuses the rest by name."""

from pathlib import Path

import pytest
from support import ENDLESS, FRACTILE, receive, wait_until

TINY = {"width": 10, "height": 10, "iterations": 50}


@pytest.mark.parametrize(
    ("flag", "limit", "within", "past", "field"),
    [
        ("--max-pixels", 100, {"width": 999, "crop": "0,0,10,10"}, {"width": 11}, "width"),
        ("--max-samples", 400, {"samples": 2}, {"samples": 3}, "samples"),
        ("--max-iterations", 60, {"iterations": 60}, {"iterations": 61}, "iterations"),
        ("--max-iterations", 60, {}, {"iterations": "auto"}, "iterations"),
        ("--max-digits", 6, {"im": "0.1234"}, {"im": "0.12345"}, "im"),
        ("--max-digits", 6, {"span": "1e-6"}, {"span": "1e-8"}, "span"),
        ("--max-body-kb", 1, {"label": "x" * 900}, {"label": "x" * 1024}, None),
        ("--max-memory-mb", 1, {"width": 26000}, {"width": 27000}, None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_sizes(serve, flag, limit, within, past, field):
    server = serve(flag, limit)
    assert str(limit) in server.post("/v1/render", {**TINY, **past}).problem(413, field)
    server.render(**{**TINY, **within})


def test_a_huge_body_is_refused_unread_and_the_refusal_arrives(server):
    server.post("/v1/render", b" " * (16 << 20)).problem(413)
    server.request("POST", "/v1/render", headers={"Content-Length": str(10**12)}).problem(413)


def test_a_body_of_unstated_length(server):
    connection = server.send("GET", "/healthz")
    connection.getresponse().read()
    connection.request("POST", "/v1/render", iter([b" " * (1 << 16)] * 17))
    receive(connection).problem(413)


def test_a_location_file_has_its_own_limit(serve):
    server = serve("--max-body-kb", 1, "--max-file-mb", 1)
    server.post("/v1/locations", "{}" + " " * 5000).ok()
    server.post("/v1/locations", " " * (2**20 + 1)).problem(413)


def test_long_urls(server):
    server.get("/v1/render", **TINY, re="0." + "1" * 102000).ok()
    assert "POST" in server.get("/v1/render", re="0." + "1" * 103000).problem(414)
    assert receive(server.send("GET", "/" + "x" * 500000)).status == 414


def test_a_full_queue(serve):
    server = serve("--threads", 1, "--max-queue", 2)
    server.get("/v1/tiles/0/0/0.png").ok()
    clients = [server.send("POST", "/v1/render", ENDLESS) for _ in range(2)]
    wait_until(lambda: server.metric("fractile_jobs_queued", "fractile_jobs_running") == 2)
    for path in ("/v1/render", "/v1/tiles/1/0/0.png"):
        answer = server.get(path)
        answer.problem(503)
        assert int(answer.headers["Retry-After"]) > 0
    server.get("/v1/tiles/0/0/0.png").ok()
    for client in clients:
        client.close()
    wait_until(lambda: server.post("/v1/render", TINY).status == 200)


def test_the_default_queue_holds_several_screenfuls(serve):
    server = serve("--threads", 1)
    tiles = [server.send("GET", f"/v1/tiles/4/{i % 16}/{i // 16}.png") for i in range(256)]
    assert {receive(tile).status for tile in tiles} == {200}


def test_memory_in_flight(serve):
    server = serve("--threads", 1, "--max-memory-mb", 40)
    large = {"width": 3000, "height": 2000, "iterations": 2}
    holder = server.send("POST", "/v1/render", {**large, **ENDLESS})
    wait_until(lambda: server.metric("fractile_memory_in_flight_bytes"))
    server.post("/v1/render", large).problem(503)
    server.render(**TINY)
    holder.close()
    wait_until(lambda: server.metric("fractile_memory_in_flight_bytes") == 0)
    server.render(width=4000, height=3000, iterations=2, stream=True)


without_asan = pytest.mark.skipif(
    b"__asan_init" in FRACTILE.read_bytes(), reason="ASan keeps freed memory"
)


def assert_peak_within(server, limit_mb):
    """The manual allows 100 MB more, which a fault would pass only now and then."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    assert int(status.split("VmHWM:")[1].split()[0]) / 1024 < limit_mb + 30


@without_asan
def test_growing_orbits_stay_within_the_memory_limit(serve):
    """Long orbits grow on several threads at once, and most are then refused and freed."""
    server = serve("--threads", 8, "--max-memory-mb", 128, "--cache-mb", 0)
    cusp = {"re": "0.25", "span": "1e-30", "iterations": 16_000_000, "width": 2, "height": 2}
    clients = [server.send("POST", "/v1/render", {**cusp, "im": f"{n}e-28"}) for n in range(8)]
    assert {receive(client).status for client in clients} <= {200, 413, 503}
    assert_peak_within(server, 128)


@without_asan
def test_growing_bodies_stay_within_the_memory_limit(serve):
    server = serve("--max-memory-mb", 256, "--cache-mb", 0)
    clients = [server.connect() for _ in range(20)]
    head = "POST /v1/locations HTTP/1.1\r\nHost: localhost\r\nContent-Length: 20000000\r\n"
    for client in clients:
        client.sendall(f"{head}Content-Type: application/octet-stream\r\n\r\n".encode())
    for client in clients * 48:
        client.sendall(bytes(1 << 18))
    wait_until(lambda: server.metric("fractile_memory_reserved_bytes") >= 240 << 20)
    assert_peak_within(server, 256)
    for client in clients:
        client.close()


def test_connections(serve):
    server = serve("--max-connections", 3)
    held = [server.connect() for _ in range(3)]
    assert "3 connections" in server.get("/healthz").problem(503)
    for connection in held:
        connection.close()
    wait_until(lambda: server.get("/healthz").status == 200)
