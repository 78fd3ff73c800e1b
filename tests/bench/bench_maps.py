"""A pyramid against one picture, and tiles beside a flood. Needs wrk.

usage: bench_maps.py [pyramid|flood ...]
"""

import contextlib
import http.client
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench_load import SCREEN, Server, serving, show, wait_until

ROUNDS = 7
ZOOM = 4
SCENES = {
    "the whole set": {"re": "0", "im": "0", "span": "4"},
    "seahorses": {"re": "-0.743643887", "im": "0.131825904", "span": "0.002"},
    "1e-50 deep": {"re": "0", "im": "1", "span": "1e-50"},
}


def timed(server: Server, path: str, body: object) -> tuple[float, float]:
    """Seconds until the last byte has come, and the server's CPU seconds."""
    clock = time.clock_gettime
    process = ~server.process.pid << 3 | 2  # clock_getcpuclockid(), which counts ended threads too
    start, spent = time.perf_counter(), clock(process)
    with contextlib.closing(server.send("POST", path, body)) as client:
        answer = client.getresponse()
        assert answer.status == 200, answer.read()
        while answer.read(1 << 20):
            pass
    return time.perf_counter() - start, clock(process) - spent


def pyramid() -> None:
    """One zoom, and one PNG of as many pixels. Both take the limit and the precision that the
    picture chooses, and then each its own."""
    picture = {"width": 256 << ZOOM, "height": 256 << ZOOM}
    with serving() as server:
        for name, scene in SCENES.items():
            chosen = server.render(**scene, **picture, format="json").json()["request"]
            same = {field: chosen[field] for field in ("iterations", "precision")}
            for title, fields in (f"pyramid: {name}", scene | same), ("  with auto", scene):
                tiles = {**fields, "minzoom": ZOOM, "maxzoom": ZOOM}
                rounds = [
                    (
                        timed(server, "/v1/render", fields | picture),
                        timed(server, "/v1/pyramids", tiles),
                    )
                    for _ in range(ROUNDS)
                ]
                wall, cpu = (statistics.median(a[i] / b[i] for a, b in rounds) for i in (0, 1))
                rate = 4**ZOOM / statistics.median(b[0] for _, b in rounds)
                show(
                    title, f"{rate:.0f} tiles/s", f"{wall:.0%} of its speed; {cpu:.0%} by CPU time"
                )


def tile_ms(server: Server, headers: dict[str, str]) -> float:
    times = []
    with contextlib.closing(http.client.HTTPConnection(server.host, server.port)) as client:
        for path in SCREEN:
            start = time.perf_counter()
            client.request("GET", path.replace("/tiles/", "/layers/set/"), headers=headers)
            answer = client.getresponse()
            assert answer.read() and answer.status == 200
            times.append(time.perf_counter() - start)
            time.sleep(0.002)
    return statistics.median(times) * 1e3


@contextlib.contextmanager
def flooding(server: Server, address: str, script: Path, spent: bool) -> Iterator[None]:
    """From 64 connections, each asking for another heavy tile as soon as it has an answer."""
    command = ["wrk", "-t1", "-c64", "-d60", "-s", script, "-H", f"X-Forwarded-For: {address}"]
    with subprocess.Popen([*command, server.url], stdout=subprocess.DEVNULL) as wrk:
        try:
            asks = "/v1/layers/set/tiles.json", {"X-Forwarded-For": address}
            wait_until(lambda: time.sleep(0.05) or not spent or server.get(*asks).status == 429)
            time.sleep(0.3)
            yield
        finally:
            wrk.terminate()


def flood() -> None:
    """Others' tiles, none of them cached."""
    beside_flood("a flood that has spent its share", spent=True)
    beside_flood("one that has some left", spent=False)


def beside_flood(title: str, spent: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        token, layers, script = (Path(name, file) for file in ("token", "layers", "flood.lua"))
        token.write_text("s3cret")
        heavy = {"re": "-0.5", "span": "1", "iterations": 100000, "shortcuts": False}
        layers.write_text(json.dumps({"set": {}, "heavy": heavy}))
        script.write_text(
            'function request() return wrk.format("GET", "/v1/layers/heavy/12/" .. '
            'math.random(4095) .. "/2000.png") end'
        )
        flags = ["--token-file", token, "--layers", layers, "--public-layers", "--cache-mb", 0]
        flags += ["--public-cpu-seconds", 1 if spent else 60]
        with serving(*flags, "--trusted-proxies", "127.0.0.1") as server:
            rounds = []
            for n in range(ROUNDS):
                clients = {"X-Forwarded-For": f"192.0.2.{n}"}, {"Authorization": "Bearer s3cret"}
                alone = [tile_ms(server, headers) for headers in clients]
                with flooding(server, f"198.51.100.{n}", script, spent):
                    beside = [tile_ms(server, headers) for headers in clients]
                rounds.append([(b, b / a) for a, b in zip(alone, beside)])
    show(f"beside {title}", "")
    for who, results in zip(("another guest's", "the token holder's"), zip(*rounds)):
        ms, ratio = map(statistics.median, zip(*results))
        show(f"  {who} tile", f"{ms:.2f} ms", f"{ratio:.2f}x its usual; at most 1.5x")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (pyramid, flood)}
    for part in sys.argv[1:] or parts:
        parts[part]()
