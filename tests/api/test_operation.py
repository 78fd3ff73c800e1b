"""What an operator sees: options, devices, metrics, the log, and stopping."""

import http.client
import json
import signal
import socket
import subprocess

import pytest
from support import ENDLESS, FRACTILE, receive, run, wait_until


def test_devices(server):
    cpu, device, *_ = server.get("/v1/devices").ok().json()["devices"]
    assert (cpu["id"], cpu["kind"], device["id"]) == ("cpu", "cpu", "opencl:0")


def test_without_opencl_it_serves_from_the_cpu_and_says_why(serve, tmp_path):
    server = serve(opencl=True, env={"OCL_ICD_VENDORS": str(tmp_path)})
    description = server.get("/v1/devices").json()
    assert [device["id"] for device in description["devices"]] == ["cpu"]
    wait_until(lambda: description["no_opencl_reason"] in server.log())
    assert server.render(width=8).headers["Fractile-Engine"] == "cpu"
    server.post("/v1/render", {"engine": "opencl"}).problem(422, "engine")


def test_pocl_is_no_gpu(tmp_path):
    (tmp_path / "pocl.icd").write_text("libpocl.so.2\n")
    flags = ["--port", 0, "--data-dir", tmp_path / "data", "--require-gpu"]
    result = run("serve", *flags, env={"OCL_ICD_VENDORS": str(tmp_path)})
    assert (result.returncode, result.stdout) == (1, b"")
    assert b"opencl:0" in result.stderr and b"--require-gpu" in result.stderr


def test_flags_beat_variables(serve):
    env = {"FRACTILE_HOST_NAME": "ours", "FRACTILE_THREADS": "3", "FRACTILE_PORT": "tcp://unused"}
    description = serve("--threads=1", env=env).get("/v1/devices").json()
    assert (description["host"], description["threads"]) == ("ours", 1)


@pytest.mark.parametrize(
    ("flags", "env", "words"),
    [
        (["--prot", "1"], {}, "port"),
        (["--cache-mb"], {}, "needs a value"),
        (["--cache-mb", "lots"], {}, "whole number"),
        ([], {"FRACTILE_CACHE_MB": "-1"}, "FRACTILE_CACHE_MB"),
        (["--public-url", "example.org"], {}, "https://"),
        (["--cors-origins", "https://a.example,b.example"], {}, '"b.example"'),
        (["--cors-origins", "https://a.example/map"], {}, "origins such as"),
        (["--cors-origins", "https://*.example"], {}, "origins such as"),
        (["--public-tiles"], {}, "--token-file"),
        (["stray"], {}, "not a flag"),
    ],
)
def test_bad_options(flags, env, words):
    result = run("serve", "--port", 0, "--no-history", *flags, env=env)
    assert result.returncode == 2 and words in result.stderr.decode()


def test_a_taken_port(server):
    result = run("serve", "--port", server.port, "--no-history", "--no-opencl")
    assert result.returncode == 1 and b"in use" in result.stderr


def test_the_health_command(serve):
    server = serve()
    assert run("health", env={"FRACTILE_PORT": str(server.port)}).returncode == 0
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert run("health", "--port", deaf.getsockname()[1]).returncode == 1


def test_metrics_pass_promtool_and_count(serve):
    server = serve()
    server.render(width=8)
    server.get("/none")
    checked = subprocess.run(
        ["promtool", "check", "metrics"], input=server.get("/metrics").body, capture_output=True
    )
    assert checked.returncode == 0, checked.stderr
    assert server.metric('fractile_http_requests_total{route="/v1/render",code="200"}') == 1
    assert server.metric('fractile_http_requests_total{route="none",code="404"}') == 1
    assert server.metric('fractile_runs_total{kind="render",status="done"}') == 1


def test_each_request_is_one_json_line(serve):
    server = serve()
    picture = server.get("/v1/tiles/0/0/0.png")
    with server.connect() as connection:
        connection.sendall(b'GET /"\\\xff\x1b' + b"x" * 2000 + b" HTTP/1.0\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 404"
    server.stop()
    tile, odd = (line for line in map(json.loads, server.log().splitlines()) if "path" in line)
    assert tile.items() >= {
        ("client", "127.0.0.1"),
        ("method", "GET"),
        ("path", "/v1/tiles/0/0/0.png"),
        ("status", 200),
        ("bytes", len(picture.body)),
        ("run", picture.headers["Fractile-Run"]),
        ("cache", "miss"),
    }
    assert odd["path"].startswith("/%22%5C%FF%1Bxx") and odd["path"].endswith("...")


def test_a_blocked_log_stops_neither_serving_nor_stopping():
    command = [FRACTILE, "serve", "--port", "0", "--no-history", "--no-opencl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            client = http.client.HTTPConnection(
                process.stdout.readline().decode().split("//")[1].strip(), timeout=20
            )
            for _ in range(300):  # far more than a pipe holds
                client.request("GET", "/healthz?" + "x" * 500)
                assert client.getresponse().read() == b"ok\n"
            client.close()
            process.terminate()
            assert process.wait(20) == 0
        finally:
            process.kill()


def test_sigterm_turns_unready_and_finishes_accepted_work(serve, tmp_path):
    server = serve("--threads", 1, directory=tmp_path)
    view = {"width": 4000, "height": 4000, "iterations": 3, "format": "rgba", "stream": True}
    client = server.send("POST", "/v1/render", {**view, "id": "accepted"})
    answer = client.getresponse()
    idle = server.connect()
    server.get("/readyz").ok()

    server.process.terminate()
    wait_until(lambda: server.get("/readyz").status == 503)
    server.get("/healthz").ok()
    server.get("/v1/render").problem(503)
    assert len(answer.read()) == 4000 * 4000 * 4
    assert server.process.wait(20) == 0
    client.close()
    idle.close()
    assert serve(directory=tmp_path).get("/v1/runs/accepted").json()["status"] == "done"


@pytest.mark.parametrize(("grace", "signals"), [(0.1, 1), (600, 2)])
def test_work_is_abandoned_after_the_grace_period_or_a_second_signal(serve, grace, signals):
    server = serve("--threads", 1, "--grace-seconds", grace)
    clients = [
        server.send("POST", "/v1/render", ENDLESS),
        server.send("POST", "/v1/tiles/0/0/0.png", ENDLESS),
        server.send("POST", "/v1/benchmarks", {"kind": "engines", "request": ENDLESS}),
    ]
    wait_until(lambda: server.metric("fractile_http_requests_in_flight") == 4)
    for number in (signal.SIGTERM, signal.SIGINT)[:signals]:
        server.process.send_signal(number)
    for client in clients:
        assert "stopping" in receive(client).problem(503)
    assert server.process.wait(20) == 0
