"""/v1/compare, against the counts that /v1/render gives for each side."""

import io

import numpy as np
import pytest
from PIL import Image
from support import ENDLESS, receive, wait_until

VALLEY = {"re": "-0.743643887", "im": "0.131825904", "span": "0.0002", "iterations": 1000}
PRECISIONS = {"a": {"precision": "f32"}, "b": {"precision": "f64"}}


def counts(server, request):
    """Indexed [py, px, sy, sx]."""
    answer = server.render(**request, format="iterations")
    width, height = map(
        int, request.get("crop", "0,0,{width},{height}").format(**request).split(",")[2:]
    )
    side = request.get("samples", 1)
    return (
        np.frombuffer(answer.body, "<u4").reshape(height, side, width, side).transpose(0, 2, 1, 3)
    )


@pytest.mark.parametrize(
    ("size", "left", "top"),
    [
        ({"width": 97, "height": 61}, 0, 0),
        ({"width": 90, "height": 70, "samples": 3, "crop": "11,7,40,30"}, 11, 7),
        ({"width": 700, "height": 500, "iterations": 300}, 0, 0),
    ],
)
def test_differing_samples_are_counted_located_and_mapped(server, size, left, top):
    request = {**VALLEY, **size}
    a, b = (counts(server, {**request, **PRECISIONS[side]}) for side in "ab")
    places = np.argwhere(a != b)
    pixels = (a != b).any(axis=(2, 3))
    assert 20 < len(places) < a.size

    answer = server.post("/v1/compare", {"request": request, **PRECISIONS}).ok().json()
    assert (answer["differing"], answer["total"]) == (len(places), a.size)
    assert (answer["differing_pixels"], answer["total_pixels"]) == (pixels.sum(), pixels.size)
    assert answer["first"] == [
        {
            "px": left + x,
            "py": top + y,
            "sx": sx,
            "sy": sy,
            "a": a[y, x, sy, sx],
            "b": b[y, x, sy, sx],
        }
        for y, x, sy, sx in places[:20]
    ]
    (y0, x0), (y1, x1) = places[:, :2].min(axis=0), places[:, :2].max(axis=0)
    assert answer["bounds"] == {
        "x": left + x0,
        "y": top + y0,
        "width": x1 - x0 + 1,
        "height": y1 - y0 + 1,
    }
    assert (answer["a"]["precision"], answer["b"]["precision"]) == ("f32", "f64")

    png = server.post("/v1/compare", {"request": request, **PRECISIONS}, format="png").ok()
    red = (np.array(Image.open(io.BytesIO(png.body)).convert("RGB")) == (255, 0, 0)).all(axis=2)
    assert np.array_equal(red, pixels)
    assert png.headers["Fractile-Differing"] == str(len(places))


def test_engines_agree(server):
    body = {"request": {**VALLEY, "width": 64, "height": 48}, "a": {"engine": "single"}}
    answer = server.post("/v1/compare", {**body, "b": {"engine": "opencl"}}).ok().json()
    assert (answer["differing"], answer["first"], answer["bounds"]) == (0, [], None)
    assert (answer["a"]["engine"], answer["b"]["engine"]) == ("single", "opencl:0")
    assert answer["a"]["checksum"] == answer["b"]["checksum"]


def test_a_lower_limit_differs_exactly_where_counts_pass_it(server):
    request = {"width": 64, "height": 48, "iterations": 200}
    answer = server.post("/v1/compare", {"request": request, "b": {"iterations": 20}}).ok().json()
    assert answer["differing"] == (counts(server, request) > 20).sum()


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        ({"a": {"width": 10}, "b": {"width": 11}}, 400, "b"),
        ({"b": {"samples": 2}}, 400, "b"),
        ({"a": "f32"}, 400, "a"),
        ({"a": {"precison": "f32"}}, 400, "precison"),
        ({"c": {}}, 400, "c"),
        ({"request": {"id": "both"}}, 400, "id"),
        ({"format": "csv"}, 400, "format"),
        ({"b": {"engine": "opencl:9"}}, 422, "engine"),
        ({"request": {"width": 9000, "height": 9000}, "format": "png"}, 413, "width"),
    ],
)
def test_refusals(server, body, status, field):
    server.post("/v1/compare", body).problem(status, field)


def test_leaving_cancels_both_runs(serve):
    server = serve()

    def count(status):
        return len(server.get("/v1/runs", status=status).json()["runs"])

    connection = server.send("POST", "/v1/compare", {"request": ENDLESS})
    wait_until(lambda: count("running") == 2)
    connection.close()
    wait_until(lambda: count("cancelled") == 2)


def test_a_comparison_with_an_id_is_a_run_of_its_own(serve):
    server = serve()
    connection = server.send("POST", "/v1/compare", {"request": ENDLESS, "id": "whole"})
    wait_until(lambda: len(server.get("/v1/runs", status="running").json()["runs"]) == 3)
    assert server.delete("/v1/runs/whole").ok().json()["kind"] == "compare"
    receive(connection).problem(409)
    assert len(server.get("/v1/runs", status="cancelled").json()["runs"]) == 3
