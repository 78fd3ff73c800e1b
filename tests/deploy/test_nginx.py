"""deploy/nginx/fractile.conf, in real nginx, before three real replicas."""

import getpass
import http.client
import itertools
import json
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from support import ASYNC, ENDLESS, Server, content, receive, wait_until
from tools import DEPLOY, free_port, is_listening, running


class Cluster:
    def __init__(self, stack, directory, *flags):
        self.replicas = []
        for index in range(3):
            replica = Server(directory / f"replica{index}", "--no-opencl", "--threads", 1, *flags)
            stack.callback(replica.stop)
            self.replicas.append(replica)
        self.port = free_port()
        self.write_settings(directory)
        self.log = log = directory / "nginx.log"
        command = ["nginx", "-e", "stderr", "-p", directory, "-c", directory / "nginx.conf"]
        nginx = stack.enter_context(running(log, *command))
        wait_until(lambda: is_listening(self.port) or nginx.poll() is not None)
        assert nginx.poll() is None, log.read_text()

    def write_settings(self, directory):
        """The shipped files, with nothing changed but ports and paths."""
        site = (DEPLOY / "nginx/fractile.conf").read_text()
        site = site.replace("listen 8000", f"listen 127.0.0.1:{self.port}")
        site = site.replace("/var/cache/", f"{directory}/")
        servers = (DEPLOY / "nginx/fractile-replicas.conf").read_text()
        for index, replica in enumerate(self.replicas):
            servers = servers.replace(f":{8081 + index} ", f":{replica.port} ")
        (directory / "fractile-replicas.conf").write_text(servers)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (directory / "nginx.conf").write_text(
            f"daemon off; pid nginx.pid; user {getpass.getuser()}; events {{}}\n"
            f"http {{ access_log off; {' '.join(f'{k}_temp_path {k};' for k in kinds)}\n{site}}}\n"
        )

    def send(self, method, path, body=None, headers=None, source="127.0.0.1"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, 60, (source, 0))
        connection.request(method, path, body and json.dumps(body), headers or {})
        return connection

    def ask(self, *request, **options):
        return receive(self.send(*request, **options))

    def knowing(self, run_id):
        return [each for each in self.replicas if each.get(f"/v1/runs/{run_id}").status == 200]


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:
        yield lambda *flags: Cluster(stack, tmp_path, *flags)


def nth_request(n):
    """No two are alike, so that the caches cannot hide a replica's death."""
    iterations = 100 + n
    if n % 4 == 0:
        return "POST", "/v1/render", {"width": 96, "height": 64, "iterations": iterations}
    if n % 4 == 1:
        return "POST", "/v1/tiles", {"z": 3, "x": "2", "y": "3", "iterations": iterations}
    return "GET", f"/v1/tiles/3/{n % 5}/{2 + n % 3}.png?iterations={iterations}", None


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGTERM], ids=lambda each: each.name)
def test_a_replica_dies_under_load_and_no_request_fails_or_differs(start, death):
    cluster = start()
    answers, numbers, done = {}, itertools.count(), threading.Event()

    def client():
        while not done.is_set() and (n := next(numbers)) < 20_000:
            answers[n] = cluster.ask(*nth_request(n))

    with ThreadPoolExecutor(12) as pool:
        clients = [pool.submit(client) for _ in range(12)]
        try:
            wait_until(lambda: len(answers) >= 150)
            # The one that this client's POSTs go to, so that every kind of request must move.
            [victim] = cluster.knowing(answers[1].headers["Fractile-Run"])
            victim.process.send_signal(death)
            assert victim.process.wait(30) == (0 if death == signal.SIGTERM else -death)
            before = len(answers)
            wait_until(lambda: len(answers) >= before + 150)
        finally:
            done.set()
    for each in clients:
        each.result()

    assert f"127.0.0.1:{victim.port}" in cluster.log.read_text()  # nginx did run into it
    assert {answer.status for answer in answers.values()} == {200}
    # Each answer against both survivors in turn: most came from another process.
    survivors = itertools.cycle(each for each in cluster.replicas if each is not victim)
    for n, answer in answers.items():
        assert content(answer.body) == content(
            receive(next(survivors).send(*nth_request(n))).body
        ), n


def test_tiles_are_spread_by_url_and_cached(start):
    cluster = start()
    paths = [f"/v1/tiles/3/{x}/{y}.png" for x in range(8) for y in range(6)]
    first = [cluster.ask("GET", path).ok() for path in paths]
    homes = [cluster.knowing(answer.headers["Fractile-Run"])[0] for answer in first]
    assert set(homes) == set(cluster.replicas)

    again = cluster.ask("GET", paths[0])
    assert (again.headers["Fractile-Proxy-Cache"], again.body) == ("HIT", first[0].body)
    fresh = cluster.ask("GET", paths[0], headers={"If-None-Match": again.headers["ETag"]})
    assert fresh.status == 304


def test_deep_urls_pass_and_are_cached(start):
    cluster = start()
    path = f"/v1/tiles/0/0/0.png?span=1e-20&iterations=50&im=0.5&re=0.4{'7' * 20_000}"
    states = [cluster.ask("GET", path).ok().headers["Fractile-Proxy-Cache"] for _ in range(2)]
    assert states == ["MISS", "HIT"]
    cluster.ask("GET", path + "7" * 40_000).ok()


def test_tilejson_points_at_the_proxy(start):
    cluster = start()
    [template] = cluster.ask("GET", "/v1/tiles.json").ok().json()["tiles"]
    assert template.startswith(f"http://127.0.0.1:{cluster.port}/v1/tiles/")


def test_replicas_hear_of_the_client_from_nginx_and_not_from_the_client(start):
    cluster = start("--trusted-proxies", "127.0.0.1")
    claims = {
        "X-Forwarded-For": "192.0.2.1",
        "X-Forwarded-Proto": "https",
        "X-Forwarded-Host": "claimed.example",
        "X-Forwarded-Prefix": "/claimed",
        "Forwarded": "for=192.0.2.2;proto=https;host=claimed.example",
    }
    answer = cluster.ask("GET", "/v1/tiles.json", headers=claims, source="127.0.0.2").ok()
    assert answer.json()["tiles"][0].startswith(f"http://127.0.0.1:{cluster.port}/v1/tiles/")
    wait_until(lambda: any('"client":"127.0.0.2"' in each.log() for each in cluster.replicas))


def test_layers_are_cached_and_one_address_has_a_rate(start, tmp_path):
    (tmp_path / "layers.json").write_text('{"set": {}}')
    cluster = start("--layers", tmp_path / "layers.json")
    path = "/v1/layers/set/0/0/0.png"
    states = [cluster.ask("GET", path).ok().headers["Fractile-Proxy-Cache"] for _ in range(2)]
    assert states == ["MISS", "HIT"]
    assert cluster.ask("GET", "/v1/layers").ok().json()["layers"][0]["name"] == "set"

    def burst():
        """Sent all at once, so that the rate is nginx's and not this client's."""
        request = f"HEAD {path} HTTP/1.1\r\nHost: a\r\n".encode()
        with socket.create_connection(("127.0.0.1", cluster.port)) as one:
            one.sendall((request + b"\r\n") * 899 + request + b"Connection: close\r\n\r\n")
            with one.makefile("rb") as answers:
                return answers.read()

    assert burst().count(b"HTTP/1.1 200") == 900
    assert b"Retry-After: 1\r\n" in wait_until(lambda: burst().partition(b"HTTP/1.1 429")[2])
    cluster.ask("GET", path, source="127.0.0.2").ok()


def test_a_run_is_watched_and_cancelled_on_whichever_replica_has_it(start):
    cluster = start()
    renders = [cluster.send("POST", "/v1/render", {**ENDLESS, "id": f"r{n}"}) for n in range(3)]
    homes = {wait_until(lambda n=n: cluster.knowing(f"r{n}"))[0] for n in range(3)}
    assert len(homes) == 3
    for n, render in enumerate(renders):
        assert cluster.ask("GET", f"/v1/runs/r{n}").ok().json()["id"] == f"r{n}"
        assert cluster.ask("DELETE", f"/v1/runs/r{n}").status < 300
        assert receive(render).status != 200
    assert cluster.ask("GET", "/v1/runs/nobody").status == 404


def test_a_job_is_sent_twice_and_its_result_is_found_from_anywhere(start):
    cluster = start()
    request = {"width": 600, "height": 400, "format": "rgba", "id": "hall"}
    answers = [cluster.ask("POST", "/v1/render", request, ASYNC) for _ in range(4)]
    assert {(each.status, each.headers["Location"]) for each in answers} == {(202, "/v1/runs/hall")}
    [home] = cluster.knowing("hall")
    whole, url = home.result("hall").body, "/v1/runs/hall/result"
    for n in range(2, 8):
        part = cluster.ask("GET", url, headers={"Range": f"bytes={n}-"}, source=f"127.0.0.{n}")
        assert (part.status, part.body) == (206, whole[n:])
    assert cluster.ask("DELETE", url).status == 204
    assert {cluster.ask("GET", url).status for _ in range(3)} == {410}


def test_the_cache_does_not_hand_out_what_needs_a_token(start, tmp_path):
    (tmp_path / "token").write_text("a-token-for-this-test\n")
    cluster = start("--token-file", tmp_path / "token")
    path = "/v1/tiles/0/0/0.png"
    cluster.ask("GET", path, headers={"Authorization": "Bearer a-token-for-this-test"}).ok()
    assert cluster.ask("GET", path).status == 401
