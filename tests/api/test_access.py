"""The token, public tiles and other origins."""

import base64

import pytest
from support import ENDLESS, receive, run, wait_until

TILE = "/v1/tiles/0/0/0.png"
BEARER = {"Authorization": "Bearer s3cret"}
PAGE = {"Origin": "https://maps.example"}
ALLOWED = "Access-Control-Allow-Origin"


@pytest.fixture
def token_file(tmp_path):
    path = tmp_path / "token"
    path.write_bytes(b"\xef\xbb\xbfs3cret\r\n")  # as Notepad saves it
    return path


def test_it_listens_on_loopback(server):
    assert server.host == "127.0.0.1"


def test_everything_but_the_probes_needs_the_token(serve, token_file):
    server = serve("--token-file", token_file)
    for path in (TILE, "/", "/v1/render", "/v1/runs", "/v1/devices", "/metrics", "/openapi.yaml"):
        refusal = server.get(path)
        refusal.problem(401)
        assert refusal.headers["WWW-Authenticate"].startswith("Bearer")
        server.get(path, BEARER).ok()
    for wrong in ("Bearer s3cre", "Bearer s3crets3cret", "Bearer ", "s3cret", "Basic !"):
        server.get(TILE, {"Authorization": wrong}).problem(401)
    server.get("/none").problem(401)
    server.get("/healthz").ok()
    server.get("/readyz").ok()
    assert server.get(TILE, BEARER).headers["Cache-Control"].startswith("private")
    server.stop()
    assert "s3cret" not in server.log()


def test_a_browser_can_give_the_token_as_a_password(serve, token_file):
    server = serve("--token-file", token_file)
    assert "Basic" in str(server.get("/").headers.get_all("WWW-Authenticate"))
    assert "Basic" not in str(server.get(TILE).headers.get_all("WWW-Authenticate"))
    for credentials, status in ((b"anyone:s3cret", 200), (b":s3cret", 200), (b"s3cret:no", 401)):
        basic = {"Authorization": "Basic " + base64.b64encode(credentials).decode()}
        assert server.get("/", basic).status == status


def test_public_tiles_have_tighter_limits(serve, token_file):
    server = serve("--token-file", token_file, "--public-tiles", "--public-max-iterations", 1000)
    for path in (TILE, "/", "/v1/tiles.json"):
        server.get(path).ok()
    server.post("/v1/tiles", {"z": 0, "x": 0, "y": 0}).ok()
    server.get("/v1/render").problem(401)
    server.get("/v1/runs").problem(401)
    server.get(TILE, BEARER, iterations=1001).ok()
    server.get(TILE, iterations=1001).problem(413, "iterations")
    server.get(TILE, samples=5).problem(413, "samples")
    server.get(TILE, re="0." + "1" * 2000).problem(413, "re")
    server.get("/v1/tiles/7000/0/0.png").problem(413, "z")
    for field in ("id", "label"):
        assert "token" in server.get(TILE, **{field: "kept"}).problem(400, field)


@pytest.mark.parametrize("content", [b"", b"\n", b"two\ntokens\n", "s3cret".encode("utf-16")])
def test_a_bad_token_file_stops_the_start(tmp_path, content):
    (tmp_path / "token").write_bytes(content)
    result = run("serve", "--port", 0, "--no-history", "--token-file", tmp_path / "token")
    assert result.returncode == 2 and b"one token" in result.stderr


def test_by_default_other_pages_may_read_pictures_but_not_the_history(server):
    answer = server.get(TILE, PAGE)
    assert answer.headers[ALLOWED] == "*"
    exposed = answer.headers["Access-Control-Expose-Headers"].split(", ")
    assert {n for n in answer.headers if n.startswith(("Fractile", "Server-T"))} <= set(exposed)
    assert server.get("/v1/render", PAGE, width=0).headers[ALLOWED] == "*"
    assert ALLOWED not in server.get("/v1/runs", PAGE).headers


def test_listed_origins(serve, token_file):
    origins = "https://a.example, https://maps.example/"
    server = serve("--token-file", token_file, "--cors-origins", origins)
    preflight = server.request("OPTIONS", "/v1/runs/x", headers=PAGE)
    assert (preflight.status, preflight.headers[ALLOWED]) == (204, PAGE["Origin"])
    assert "DELETE" in preflight.headers["Access-Control-Allow-Methods"]
    assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
    for origin in ("https://maps.example.org", "https://maps", "null"):
        headers = server.get(TILE, {**BEARER, "Origin": origin}).headers
        assert (headers[ALLOWED], headers["Vary"]) == (None, "Origin")


@pytest.mark.parametrize(("origins", "allowed"), [("*", "*"), ("none", None)])
def test_all_origins_or_none(serve, origins, allowed):
    server = serve("--cors-origins", origins)
    assert [server.get(path, PAGE).headers[ALLOWED] for path in (TILE, "/v1/runs")] == [allowed] * 2


def test_a_page_must_declare_its_json(server):
    body = {"width": 8}
    answer = server.post("/v1/render", body, {**PAGE, "Content-Type": "text/plain"})
    assert "application/json" in answer.problem(400)
    server.post(
        "/v1/render", body, {**PAGE, "Content-Type": "Application/JSON; charset=utf-8"}
    ).ok()


SLOW_TILE = {**ENDLESS, "iterations": 10**6}


@pytest.mark.parametrize("guest_first", [True, False])
def test_each_client_of_a_shared_tile_has_its_own_time_limit(serve, token_file, guest_first):
    flags = ["--token-file", token_file, "--public-tiles", "--public-max-seconds", 1]
    server = serve(*flags, "--threads", 1)

    def running():
        return server.get("/v1/runs", BEARER, status="running").json()["runs"]

    first = server.send("GET", TILE, query=SLOW_TILE, headers=None if guest_first else BEARER)
    (shared,) = wait_until(running)
    second = server.send("GET", TILE, query=SLOW_TILE, headers=BEARER if guest_first else None)
    guest, member = (first, second) if guest_first else (second, first)
    receive(guest).problem(504)
    assert [record["id"] for record in running()] == [shared["id"]]
    member.close()
    wait_until(lambda: not running())
