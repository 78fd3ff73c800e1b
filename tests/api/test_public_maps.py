"""Layers for those without the token, their share of the CPU, and proxies."""

import json

import pytest
from support import ENDLESS, receive, run, wait_until

BEARER = {"Authorization": "Bearer s3cret"}
LAYERS = {"set": {}, "fine": {"samples": 3, "iterations": 50}, "endless": ENDLESS}
TILE = "/v1/layers/set/0/0/0.png"


@pytest.fixture
def public(serve, tmp_path):
    (tmp_path / "token").write_text("s3cret")
    (tmp_path / "layers").write_text(json.dumps(LAYERS))
    files = "--token-file", tmp_path / "token", "--layers", tmp_path / "layers"
    return lambda *flags: serve(*files, *flags)


def test_public_layers_opens_layers_and_nothing_else(public):
    server = public("--public-layers", "--public-max-iterations", 10)
    tails = "", "/set/tiles.json", "/set.dzi", "/set_files/3/0_0.png", "/fine/0/0/0@2x.png"
    for path in "/v1/wmts", *("/v1/layers" + tail for tail in tails):
        server.get(path).ok()
    for path in "/", "/v1/tiles/0/0/0.png", "/v1/tiles.json", "/v1/render", "/v1/runs", "/metrics":
        server.get(path).problem(401)
    server.get("/v1/layers/fine/0/0/0@4x.png").problem(413, "samples")
    server.get("/v1/layers/fine/0/0/0@4x.png", BEARER).ok()
    for _ in range(3):
        for path, audience in (TILE, "public"), ("/v1/tiles/0/0/0.png", "private"):
            assert server.get(path, BEARER).headers["Cache-Control"].startswith(audience)


def test_layers_are_otherwise_private(public):
    server = public("--public-tiles")
    for path in TILE, "/v1/layers", "/v1/wmts":
        server.get(path).problem(401)
    assert server.get(TILE, BEARER).ok().headers["Cache-Control"].startswith("private")


def test_a_guest_s_time_limit_holds_for_layers(public):
    server = public("--public-layers", "--public-max-seconds", 0.1)
    server.get("/v1/layers/endless/0/0/0.png").problem(504)


def test_an_address_has_its_share_and_others_keep_theirs(public):
    server = public(
        "--public-layers", "--public-cpu-seconds", 0.5, "--trusted-proxies", "127.0.0.1"
    )
    flooder = {"X-Forwarded-For": "2001:db8::1"}
    flood = [
        server.send("GET", f"/v1/layers/endless/4/{x}/0.png", headers=flooder) for x in range(8)
    ]
    for client in flood:
        receive(client).problem(429)
    wait_until(lambda: not server.get("/v1/runs", BEARER, status="running").json()["runs"])

    refusal = server.get(TILE, {"X-Forwarded-For": "192.0.2.9, 2001:db8::2"})  # the same /64
    assert "0.5 s" in refusal.problem(429)
    assert 30 < int(refusal.headers["Retry-After"]) <= 60
    assert refusal.headers["Cache-Control"] == "no-store"
    server.get(TILE, {"X-Forwarded-For": "2001:db8:0:1::1"}).ok()
    server.get(TILE, {**flooder, **BEARER}).ok()
    server.get("/healthz", flooder).ok()
    assert {receive(server.send("GET", TILE, headers=flooder)).status for _ in range(250)} == {429}


def test_short_renders_add_up_and_a_claimed_address_is_no_escape(public):
    server = public(
        "--public-tiles", "--public-cpu-seconds", 0.1, "--trusted-proxies", "10.0.0.0/8"
    )

    def status(n):
        claims = {"X-Forwarded-For": f"192.0.2.{n % 256}", "Forwarded": f"for=192.0.2.{n % 256}"}
        return server.get("/v1/tiles/0/0/0.png", claims, iterations=500 + n, samples=2).status

    assert 429 in map(status, range(500))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--public-layers"], "--token-file"),
        (["--public-layers", "--token-file", "t"], "--layers"),
        (["--public-cpu-seconds", 5], "--public-layers"),
        (["--layers", "none-such"], "cannot read none-such"),
        *((["--trusted-proxies", f"::1,{bad}"], f'"{bad}"') for bad in ("nginx", "10.0.0.0/33")),
        *((["--trusted-proxies", bad], f'"{bad}"') for bad in ("10.0.0.0/", "::/-1", "10/8")),
    ],
)
def test_settings_that_cannot_work_stop_the_start(flags, words):
    result = run("serve", "--port", 0, "--no-history", "--no-opencl", *flags)
    assert result.returncode == 2 and words in result.stderr.decode()


XFF, PROTO, HOST, PORT, PREFIX = (
    f"X-Forwarded-{n}" for n in ["For", "Proto", "Host", "Port", "Prefix"]
)
PEER, OWN = "127.0.0.1", "http://own.example"
FORWARDINGS = [
    ({}, PEER, OWN),
    ({XFF: "192.0.2.1", PROTO: "HTTPS"}, "192.0.2.1", "https://own.example"),
    ({XFF: "192.0.2.1, 192.0.2.2:4711,172.31.0.1 ,fd00::1"}, "192.0.2.2", OWN),
    ({XFF: "192.0.2.1, 172.32.0.1"}, "172.32.0.1", OWN),
    ({XFF: "172.16.0.1, 172.16.0.2"}, "172.16.0.1", OWN),
    ({XFF: "192.0.2.1", XFF.lower(): "::ffff:192.0.2.2"}, "192.0.2.2", OWN),
    ({XFF: '192.0.2.1, "x\\'}, PEER, OWN),
    ({XFF: "192.0.2.1", "Forwarded": "for=192.0.2.2"}, "192.0.2.1", OWN),
    ({PROTO: "https, http", HOST: "a.example, b", PORT: "443"}, PEER, "https://a.example"),
    ({HOST: "[::1]", PORT: "81", PREFIX: "/maps/"}, PEER, "http://[::1]:81/maps"),
    ({PROTO: "javascript", HOST: "a/<b>", PORT: "x", PREFIX: '/"b'}, PEER, OWN),
    # RFC 7239, sections 4 to 7.
    ({"Forwarded": 'For="[2001:db8:cafe::17]:4711"'}, "2001:db8:cafe::17", OWN),
    ({"Forwarded": 'for="_gazonk"; proto=https'}, PEER, "https://own.example"),
    ({"Forwarded": "for=192.0.2.43, for=unknown"}, PEER, OWN),
    ({"Forwarded": 'for="192.0.2.1, for=192.0.2.2'}, "192.0.2.2", OWN),
    (
        {"Forwarded": 'host=x,for=192.0.2.6;proto=https;host="a.example:1", for=172.16.0.1;host=b'},
        "192.0.2.6",
        "https://a.example:1",
    ),
]


@pytest.mark.parametrize("trusted", [True, False])
def test_forwarding_headers_count_from_trusted_proxies_alone(serve, trusted):
    peers = "127.0.0.0/31" if trusted else "127.0.0.2/31"
    server = serve("--trusted-proxies", f"172.16.0.0/12, {peers},fd00::/8")
    expected = [(client, base) if trusted else (PEER, OWN) for _, client, base in FORWARDINGS]
    links = [
        server.get("/v1/tiles.json", {"Host": "own.example", **headers}).ok().json()["tiles"][0]
        for headers, _, _ in FORWARDINGS
    ]
    server.stop()
    lines = map(json.loads, server.log().splitlines())
    clients = [line["client"] for line in lines if "client" in line]
    assert list(zip(clients, (link.split("/v1/")[0] for link in links))) == expected


def test_the_public_url_beats_a_proxy_in_every_link(public):
    server = public("--trusted-proxies", PEER, "--public-url", "https://example.org/a&b/")
    headers = {**BEARER, HOST: "proxy.example"}
    for path in "/v1/layers", "/v1/layers/set/tiles.json":
        assert b'"https://example.org/a&b/v1/layers/set/' in server.get(path, headers).ok().body
    assert b'"https://example.org/a&#38;b/v1/layers/set/' in server.get("/v1/wmts", headers).body
