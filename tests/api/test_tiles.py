"""Tiles, their cache and TileJSON."""

import pytest
from support import ENDLESS, receive, wait_until

HITS, MISSES, SHARED = (f"fractile_tile_cache_{n}_total" for n in ("hits", "misses", "shared"))


def cache_state(server, path, **query):
    return server.get(path, **query).ok().headers["Fractile-Cache"]


@pytest.mark.parametrize(
    ("suffix", "side"), [("", 256), ("@1x", 256), ("@2x", 512), ("@3x", 768), ("@4x", 1024)]
)
def test_a_tile_is_the_render_of_its_square(server, suffix, side):
    tile = server.get(f"/v1/tiles/3/1/2{suffix}.iterations", formula="burning_ship").ok()
    square = {"re": "-1.25", "im": "0.75", "span": "0.5", "width": side, "height": side}
    assert tile.body == server.render(**square, formula="burning_ship", format="iterations").body


def test_the_root_can_be_moved(server):
    moved = server.get("/v1/tiles/1/1/0.rgba", re="-1", im="1", span="2").ok()
    assert moved.body == server.get("/v1/tiles/2/1/0.rgba").body


def test_every_way_to_ask_gives_one_tile(server):
    by_path = server.get("/v1/tiles/2/1/1@2x.rgba", iterations=77).ok()
    in_body = {"z": 2, "x": "1", "y": 1.0, "scale": 2, "format": "rgba", "iterations": "77"}
    for answer in (
        server.post("/v1/tiles/2/1/1%402x.rgba", {"iterations": 77, "samples": 1}),
        server.post("/v1/tiles", in_body),
    ):
        assert (answer.ok().body, answer.headers["ETag"]) == (by_path.body, by_path.headers["ETag"])
        assert answer.headers["Fractile-Cache"] == "hit"


def test_numbers_of_any_length(server):
    z = 3000
    address = {"z": z, "x": "0", "y": str(2 ** (z - 1))}  # just below the tip of the needle
    by_body = server.post("/v1/tiles", {**address, "format": "iterations", "iterations": 1600}).ok()
    assert by_body.headers["Fractile-Precision"] == "deep"
    assert any(by_body.body)
    path = "/v1/tiles/{z}/{x}/{y}.iterations".format(**address)
    assert server.get(path, iterations=1600, label="uncached").ok().body == by_body.body
    assert "quote" in server.post("/v1/tiles", {**address, "y": 2.0**60}).problem(400, "y")
    assert "quotes" in server.post("/v1/tiles", {**address, "y": 2**70}).problem(400)


def test_the_deepest_plans_are_made_while_others_are_served(serve):
    """These need a plan and no render, so /metrics sees them only if the HTTP thread is free."""
    server = serve()
    path, kept = "/v1/tiles/100000/0/0.png?rotate=1", {"If-None-Match": "*"}
    clients = [server.send("GET", path, headers=kept) for _ in range(100)]
    wait_until(lambda: server.metric("fractile_http_requests_in_flight") > 50)
    for client in clients:
        client.close()
    wait_until(lambda: server.metric("fractile_http_requests_in_flight") == 1)


def test_the_deepest_requests_get_every_kind_of_answer(server):
    path, few = "/v1/tiles/9000/0/0.rgba", {"iterations": 5}
    first = server.get(path, **few).ok()
    assert (first.headers["Fractile-Cache"], cache_state(server, path, **few)) == ("miss", "hit")
    assert server.get(path, {"If-None-Match": "*"}).status == 304
    server.get("/v1/tiles/9000/-1/0.png").problem(404, "x")
    server.get("/v1/tiles.json", span="1e-9000").ok()
    server.get("/v1/tiles.json", span="1e-9000", palette="none-such").problem(400, "palette")
    corner = {"re": "-2", "im": "2", "span": "1e-9000", "width": 256, "height": 256}
    assert server.render(**corner, **few, format="rgba", stream=True).body == first.body


@pytest.mark.parametrize(
    ("tail", "status"),
    [
        ("1/2/0.png", 404),
        ("1/0/-1.png", 404),
        ("1/0.png", 404),
        ("1/0/0", 404),
        ("1/0/0/0.png", 404),
        ("z/0/0.png", 400),
        ("1/x/0.png", 400),
        ("1/0/0.gif", 400),
        ("1/0/0.json", 400),
        ("1/0/0@5x.png", 400),
        ("1/0/0.png?scale=0", 400),
        ("1/0/0.png?format=rgba", 400),
        ("1/0/0.png?width=100", 400),
        ("999999/0/0.png", 413),
    ],
)
def test_bad_tiles(server, tail, status):
    answer = server.get("/v1/tiles/" + tail)
    answer.problem(status)
    assert answer.headers["Cache-Control"] == "no-store"


def test_unknown_names_warn_in_a_query_and_fail_in_a_body(server):
    answer = server.get("/v1/tiles/0/0/0.png?key=1&key=2&a%0d%0aSet-Cookie:x=1").ok()
    assert answer.headers.get_all("Fractile-Warning") == [
        'unknown_field; name="key"',
        'unknown_field; name="a..."',
    ]
    assert "Fractile-Warning" not in server.get("/v1/tiles/0/0/0.png").headers
    server.post("/v1/tiles/0/0/0.png", {"key": 1}).problem(400, "key")
    server.post("/v1/tiles", {"z": 0, "x": 0}).problem(400, "y")


def test_etags_agree_across_replicas_and_follow_the_picture(server, serve):
    path = "/v1/tiles/2/0/1.png"
    first = server.get(path).ok()
    etag = first.headers["ETag"]
    assert etag.startswith('W/"') and first.headers["Cache-Control"].startswith("public, max-age=")
    assert server.get(path, engine="single").headers["ETag"] == etag
    others = [
        server.get(path, iterations=9),
        server.get(path, palette_offset=0.5),
        server.get("/v1/tiles/2/1/0.png"),
        server.get("/v1/tiles/2/0/1@2x.png"),
        server.get("/v1/tiles/2/0/1.rgba"),
    ]
    assert len({etag, *(other.ok().headers["ETag"] for other in others)}) == 6
    assert others[-1].headers["ETag"].startswith('"')

    replica = serve()
    for host in (server, replica):
        answer = host.get(path, {"If-None-Match": f'"other", {etag[2:]}'})
        assert (answer.status, answer.headers["ETag"]) == (304, etag)
        assert answer.headers["Content-Length"] in (None, str(len(first.body)))
    assert replica.metric(MISSES) == 0
    assert replica.get(path, {"If-None-Match": '"other"'}).ok().headers["ETag"] == etag
    replica.get("/v1/tiles/0/1/0.png", {"If-None-Match": "*"}).problem(404)


def test_relaxed_tiles_are_not_for_keeping(server):
    headers = server.get("/v1/tiles/0/0/0.png", math="relaxed").ok().headers
    assert (headers["ETag"], headers["Cache-Control"]) == (None, "no-store")


def test_the_cache_is_bounded_and_keeps_what_is_used(serve):
    server = serve("--cache-mb", 1)  # three raw tiles
    paths = [f"/v1/tiles/2/{x}/0.rgba" for x in range(4)]
    states = [cache_state(server, paths[i]) for i in (0, 1, 2, 0, 3, 0, 2, 1)]
    assert states == ["miss", "miss", "miss", "hit", "miss", "hit", "hit", "miss"]
    assert 0 < server.metric("fractile_tile_cache_bytes") <= 2**20
    assert (server.metric(HITS), server.metric(MISSES)) == (3, 5)
    assert cache_state(server, paths[1], engine="single") == "miss"
    assert cache_state(server, paths[1], id="mine") == "miss"
    server.get(paths[1], id="mine").problem(409, "id")


def test_the_cache_can_be_off(serve):
    server = serve("--cache-mb", 0)
    assert [cache_state(server, "/v1/tiles/0/0/0.png") for _ in range(2)] == ["miss", "miss"]


def test_a_shared_render_ends_with_its_last_client(serve):
    server = serve("--threads", 1)
    clients = [server.send("GET", "/v1/tiles/0/0/0.png", query=ENDLESS) for _ in range(3)]
    wait_until(lambda: server.metric(SHARED) == 2)
    for left, client in enumerate(clients, 1):
        assert server.metric("fractile_jobs_running", "fractile_jobs_queued") == 1
        client.close()
        wait_until(lambda n=left: server.metric("fractile_http_requests_in_flight") == 4 - n)
    assert server.metric('fractile_runs_total{kind="tile",status="cancelled"}') == 1


def test_identical_tiles_render_once(serve):
    server = serve("--threads", 1)
    slow = {"iterations": 20000, "shortcuts": "false"}
    clients = [server.send("GET", "/v1/tiles/0/0/0.png", query=slow) for _ in range(6)]
    answers = [receive(client).ok() for client in clients]
    assert len({(a.body, a.headers["Fractile-Run"]) for a in answers}) == 1
    assert server.metric(MISSES) == 1


def test_a_failure_reaches_every_client_and_is_not_kept(serve):
    server = serve("--threads", 1, "--max-seconds", 0.1)
    for _ in range(2):
        clients = [server.send("GET", "/v1/tiles/0/0/0.png", query=ENDLESS) for _ in range(2)]
        for client in clients:
            receive(client).problem(504)
    assert server.metric(MISSES) >= 2


def test_tilejson_carries_its_query(server, serve):
    (url,) = server.get("/v1/tiles.json?iterations=50&span=1e%2B0").ok().json()["tiles"]
    assert url == server.url + "/v1/tiles/{z}/{x}/{y}.png?iterations=50&span=1e%2B0"
    tile = server.get(url.format(z=0, x=0, y=0).removeprefix(server.url)).ok()
    assert tile.headers["Fractile-Iterations"] == "50"
    server.get("/v1/tiles.json", palette="none-such").problem(400, "palette")

    proxied = serve("--public-url", "https://example.org/maps/")
    assert proxied.get("/v1/tiles.json").json()["tiles"] == [
        "https://example.org/maps/v1/tiles/{z}/{x}/{y}.png"
    ]


@pytest.mark.parametrize(
    ("query", "kept"),
    [("id=abc", ""), ("id=a&label=id&%69d=a", "?label=id"), ("idle&id=b&scale=2", "?idle&scale=2")],
)
def test_tilejson_leaves_out_an_id(server, query, kept):
    (url,) = server.get(f"/v1/tiles.json?{query}").ok().json()["tiles"]
    assert url == server.url + "/v1/tiles/{z}/{x}/{y}.png" + kept


def test_tilejson_offers_a_scale_a_format_and_zooms(server):
    described = (
        server.get("/v1/tiles.json", scale=3, format="webp", minzoom=2, maxzoom=9).ok().json()
    )
    assert [described[name] for name in ("minzoom", "maxzoom", "tileSize")] == [2, 9, 256]
    (url,) = described["tiles"]
    tile = server.get(url.format(z=2, x=0, y=0).removeprefix(server.url)).ok()
    assert (tile.headers["Content-Type"], tile.headers["Fractile-Size"]) == (
        "image/webp",
        "768x768",
    )
    assert "Fractile-Warning" not in tile.headers
    for field, value in ("scale", 5), ("format", "json"), ("maxzoom", 31), ("minzoom", "x"):
        server.get("/v1/tiles.json", **{field: value}).problem(400, field)
    server.get("/v1/tiles.json", minzoom=5, maxzoom=4).problem(400, "minzoom")


def test_the_advice_in_a_tile_s_errors_works(server):
    path = "/v1/tiles/0/0/0"
    assert "scale=2" in server.get(f"{path}.png", width=512).problem(400, "width")
    assert server.get(f"{path}.png", scale=2).ok().headers["Fractile-Size"] == "512x512"
    in_body = {"z": 0, "x": 0, "y": 0, "format": "gif"}
    for refusal in server.get(f"{path}.gif"), server.post("/v1/tiles", in_body):
        detail = refusal.problem(400, "format")
        assert "png" in detail and "json" not in detail
