"""The server under load, from socket to socket. Needs wrk and nginx.

usage: bench_load.py [cached|history|overload|idle|poster|memory ...]
"""

import contextlib
import http.client
import json
import os
import random
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "api"))
from support import ENDLESS, FRACTILE, Server, wait_until  # noqa: E402

# Tiles round the Mandelbrot set, as on a first visit.
SCREEN = [f"/v1/tiles/4/{x}/{y}.png" for x in range(2, 10) for y in range(4, 12)]
ROUNDS = 5

WRK_SCRIPT = """
paths = {%(paths)s}
counts = {}
local sent, threads = 0, {}
function setup(thread) table.insert(threads, thread) end
function request()
  sent = sent + 1
  return wrk.format("GET", (paths[sent %% #paths + 1]:gsub("SERIAL", sent)))
end
%(extra)s
function done(summary, latency)
  local errors, other = summary.errors, 0
  for _, thread in ipairs(threads) do other = other + (thread:get("counts").other or 0) end
  io.stderr:write(string.format(
    '{"seconds": %%f, "all": %%d, "refused": %%d, "other": %%d, "broken": %%d, "worst_ms": %%f}',
    summary.duration / 1e6, summary.requests, errors.status, other,
    errors.connect + errors.read + errors.write + errors.timeout, latency.max / 1e3))
end
"""

PACED = """
function delay() return math.random(0, %d) end
function response(status)
  if status ~= 200 and status ~= 503 then counts.other = (counts.other or 0) + 1 end
end
"""

NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid;
events { worker_connections 1024; }
http {
    sendfile on; tcp_nopush on; keepalive_requests 1000000000; default_type image/png;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    server { listen 127.0.0.1:%d; root files; %s }
}
"""
AS_DEBIAN_SHIPS_IT = "access_log access.log;"
TUNED = "access_log access.log combined buffer=64k; open_file_cache max=1000;"


def show(name: str, figure: str, target: str = "") -> None:
    print(f"{name:<52}{figure:>16}   {target}", flush=True)


@contextlib.contextmanager
def serving(*flags: object) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as directory:
        server = Server(Path(directory), "--no-opencl", *flags)
        try:
            yield server
        finally:
            server.stop()


def cpu_seconds(pid: int) -> float:
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def memory_mb(pid: int, name: str) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(name + ":")[1].split()[0]) / 1024


def wrk(
    url: str, pid: int, paths: list[str], connections: int, seconds: int, extra: str = ""
) -> dict[str, float]:
    """Adds `rate`, the 200s a second, and `cpu_us`, the server's time for each."""
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(WRK_SCRIPT % {"paths": ",".join(map(json.dumps, paths)), "extra": extra})
        script.flush()
        before = cpu_seconds(pid)
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", "-T30", "-s", script.name, url]
        result = json.loads(subprocess.run(command, capture_output=True, check=True).stderr)
    good = result["all"] - result["refused"]
    spent = cpu_seconds(pid) - before
    return {**result, "rate": good / result["seconds"], "cpu_us": spent * 1e6 / good}


def compare(*loads: Callable[[], dict[str, float]]) -> list[dict[str, float]]:
    """The medians of each load. They take turns, so that noise falls on all alike."""
    rounds = [[load() for load in loads] for _ in range(ROUNDS)]
    return [
        {key: statistics.median(result[key] for result in results) for key in results[0]}
        for results in zip(*rounds)
    ]


@contextlib.contextmanager
def nginx_with_copies(server: Server, settings: str) -> Iterator[tuple[str, int]]:
    with tempfile.TemporaryDirectory() as directory, socket.socket() as probe:
        for path in SCREEN:
            file = Path(directory, "files" + path)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(server.get(path).ok().body)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(directory, "nginx.conf").write_text(NGINX_CONFIG % (port, settings))
        command = ["nginx", "-p", directory, "-c", "nginx.conf", "-e", "stderr"]
        with subprocess.Popen(command) as nginx:
            try:
                wait_until(Path(directory, "nginx.pid").exists)
                yield f"http://127.0.0.1:{port}", nginx.pid
            finally:
                nginx.terminate()


def cached() -> None:
    with (
        serving() as server,
        serving("--max-url-kb", 8) as lean,
        nginx_with_copies(server, AS_DEBIAN_SHIPS_IT) as stock,
        nginx_with_copies(server, TUNED) as tuned,
    ):
        fractile = server.url, server.process.pid
        targets = {
            "cached tiles": fractile,
            "  with --max-url-kb 8": (lean.url, lean.process.pid),
            "  nginx, one thread too": stock,
            "  nginx, keeping files open": tuned,
        }
        results = compare(*(partial(wrk, *t, SCREEN, 64, 1) for t in targets.values()))
        for name, result in zip(targets, results):
            show(name, f"{result['rate']:.0f}/s", f"{result['cpu_us']:.1f} us of CPU each")
        for name, ours in zip(("  ratio to each", "    with --max-url-kb 8"), results):
            ratios = [f"{ours['rate'] / theirs['rate']:.2f}" for theirs in results[2:]]
            show(name, " ".join(ratios), "at least 0.90")
        for connections in (128, 256):
            busy = wrk(*fractile, SCREEN, connections, 1)
            show(f"  {connections} connections", f"{busy['rate']:.0f}/s", "no stall")


def history() -> None:
    with serving("--cache-mb", 0) as on, serving("--cache-mb", 0, "--no-history") as off:
        kept, bare = compare(
            lambda: wrk(on.url, on.process.pid, SCREEN, 16, 2),
            lambda: wrk(off.url, off.process.pid, SCREEN, 16, 2),
        )
    for name, result in (("rendered tiles", kept), ("  with --no-history", bare)):
        show(name, f"{result['rate']:.0f}/s", f"{result['cpu_us']:.0f} us of CPU each")
    show("  cost of the history", f"{1 - kept['rate'] / bare['rate']:.1%}", "under 5%")


@contextlib.contextmanager
def confined_to(cores: list[int]) -> Iterator[None]:
    """Processes that start meanwhile inherit these cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores or before)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def overload() -> None:
    """Every tile is new, and takes milliseconds. Refused clients pause before they try again, which
    sets the rate offered. wrk has a core to itself, or its work would count as lost goodput."""
    queue, clients = 64, 512
    paths = ["/v1/tiles/6/20/29.png?iterations=2000&samples=2&palette_offset=0.SERIAL1"]
    first, *others = sorted(os.sched_getaffinity(0))
    rounds, memory, odd = [], [], 0
    with (
        confined_to(others),
        serving("--cache-mb", 0, "--max-queue", queue) as server,
        confined_to([first]),
    ):
        load = partial(wrk, server.url, server.process.pid, paths)
        for _ in range(ROUNDS):
            peak = load(queue // 2, 2)["rate"]
            pause_ms = (clients - queue) / (10 * peak) * 1e3
            busy = load(clients, 3, PACED % (2 * pause_ms))
            rounds.append((peak, busy["all"] / busy["seconds"] / peak, busy["rate"] / peak))
            memory.append(f"{memory_mb(server.process.pid, 'VmRSS'):.0f}")
            odd += busy["other"] + busy["broken"]
    peak, offered, goodput = map(statistics.median, zip(*rounds))
    show("overload: capacity", f"{peak:.0f}/s")
    show("  offered", f"{offered:.1f}x", "10x")
    show("  goodput, of the peak", f"{goodput:.0%}", "at least 90%")
    show("  neither 200 nor 503", f"{odd}", "0")
    show("  MB of memory after each wave", " ".join(memory), "flat")


def tile_ms(server: Server) -> float:
    """The median time of a tile that is not cached."""
    times = []
    with contextlib.closing(http.client.HTTPConnection(server.host, server.port)) as client:
        for path in SCREEN * 2:
            time.sleep(random.uniform(0, 0.004))  # or tiles would fall in step with slices
            start = time.perf_counter()
            client.request("GET", path)
            answer = client.getresponse()
            answer.read()
            assert answer.status == 200
            times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def idle() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with serving("--cache-mb", 0) as server, contextlib.ExitStack() as stack:
        show("a tile alone", f"{tile_ms(server):.2f} ms")
        connections = [stack.enter_context(server.connect()) for _ in range(1000)]
        show("  beside 1,000 idle connections", f"{tile_ms(server):.2f} ms", "the same")

        for connection in connections:
            connection.sendall(b"GET /healthz HTTP/1.1\r\nX-Slow: ")
        stop = threading.Event()

        def drip() -> None:
            while not stop.wait(0.001):
                random.choice(connections).send(b"a")

        dripper = threading.Thread(target=drip)
        dripper.start()
        show("  beside 1,000 dripping connections", f"{tile_ms(server):.2f} ms", "the same")
        stop.set()
        dripper.join()


def poster() -> None:
    with serving("--cache-mb", 0) as server:
        client = server.send("POST", "/v1/render", {**ENDLESS, "width": 8192, "height": 8192})
        wait_until(lambda: server.metric("fractile_jobs_running"))
        show("a tile beside an endless poster", f"{tile_ms(server):.2f} ms", "under 20 ms")
        client.close()
        before = cpu_seconds(server.process.pid)
        time.sleep(0.5)
        spent_ms = (cpu_seconds(server.process.pid) - before) * 1e3
        show("  CPU time after its client left", f"{spent_ms:.1f} ms", "under 100 ms")


def memory() -> None:
    with serving() as server:
        start = time.perf_counter()
        client = server.send("GET", "/v1/render?width=32768&height=32768&stream=true")
        with contextlib.closing(client):
            answer = client.getresponse()
            while answer.read(1 << 20):
                pass
        seconds = time.perf_counter() - start
        peak = memory_mb(server.process.pid, "VmHWM")
    show(f"a streamed 32768x32768 PNG, in {seconds:.1f} s", f"{peak:.0f} MB", "under 300 MB")

    command = [FRACTILE, "render", "--width=32768", "--height=32768", "-o", os.devnull]
    _, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, FRACTILE, command), 0)
    assert status == 0
    show("  by fractile render, drivers loaded", f"{usage.ru_maxrss / 1024:.0f} MB", "under 300 MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cached, history, overload, idle, poster, memory)}
    for name in sys.argv[1:] or parts:
        parts[name]()
