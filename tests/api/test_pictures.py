"""Colours, shading and sampling, against the contract's formulas in NumPy and MPFR."""

import io
import json

import gmpy2
import numpy as np
import pytest
from PIL import Image
from support import SCENES

VIEW = {"re": "-0.75", "im": "0.13", "span": "0.08", "width": 96, "height": 64, "iterations": 400}
SPIRAL = {"re": "-0.743643887", "im": "0.131825904", "span": "0.002", "width": 96, "height": 64}


def pixels(server, **fields):
    answer = server.render(**fields, format="rgba")
    width, height = map(int, answer.headers["Fractile-Size"].split("x"))
    return np.frombuffer(answer.body, np.uint8).reshape(height, width, 4).astype(int)


def samples(server, channels, **fields):
    return np.load(io.BytesIO(server.render(**fields, format="npy", channels=channels).body))


def offsets(server, **fields):
    """Where the samples lie from the centre, in pixels: from far outside, the first z is c."""
    view = {"re": "0", "im": "1000", "span": "64", "width": 64, "height": 48}
    return samples(server, "z", **view, **fields)["z"] - 1000j


def test_a_transform_comes_after_the_flip_and_before_the_rotation(server):
    right, down = np.meshgrid(np.arange(64) - 31.5, np.arange(48) - 23.5)
    turned = (2 * right + 0.5 * down + 1j * (-right + 3 * down)) * np.exp(1j * np.radians(30))
    found = offsets(server, transform="2, 0.5, -1, 3", rotate=30, flip=True)
    assert np.abs(found - turned).max() < 1e-3


def test_a_transformed_tile_is_part_of_the_transformed_square(server):
    view = {"re": "-0.5", "transform": "1,0.5,0,2", "iterations": 50, "precision": "f64"}
    whole = server.render(**view, span=4, width=512, height=512, crop="256,0,256,256", format="npy")
    tile = server.get("/v1/tiles/1/1/0.npy", **view).ok()
    counts = [np.load(io.BytesIO(answer.body))["count"] for answer in (whole, tile)]
    assert len(np.unique(counts[0])) > 10
    assert np.array_equal(*counts)


@pytest.mark.parametrize("transform", ["1,2,2,4", "1,0,0", "1,0,0,1,0", "1,x,0,1", "0,0,0,0"])
def test_a_transform_that_is_none_is_refused(server, transform):
    server.post("/v1/render", {"transform": transform}).problem(400, "transform")


def test_jitter_spreads_samples_evenly_over_their_cells(server):
    moved = offsets(server, jitter=True) - offsets(server)
    for part in moved.real, moved.imag:
        assert np.abs(part).max() < 0.5
        assert np.abs(np.histogram(part, 4, (-0.5, 0.5))[0] / part.size - 0.25).max() < 0.03
        assert abs(np.corrcoef(part[:, 1:].ravel(), part[:, :-1].ravel())[0, 1]) < 0.06


def orbit_end(view, right, up, steps):
    a, b, c, d = map(float, view.get("transform", "1,0,0,1").split(","))
    offset = gmpy2.mpc(a * right + b * up, c * right + d * up) * gmpy2.mpfr(view["span"])
    point = gmpy2.mpc(gmpy2.mpfr(view["re"]), gmpy2.mpfr(view["im"])) + offset / view["width"]
    z, c = 0 * point, point
    if "julia_re" in view:
        z, c = point, gmpy2.mpc(gmpy2.mpfr(view["julia_re"]), gmpy2.mpfr(view["julia_im"]))
    for _ in range(steps):
        if view.get("formula") == "burning_ship":
            z = gmpy2.mpc(abs(z.real), abs(z.imag))
        z = (gmpy2.mpc(z.real, -z.imag) if view.get("formula") == "tricorn" else z) ** 2 + c
    return z


@pytest.mark.parametrize(
    "fields",
    [
        {"precision": "f32", "span": "0.5"},
        {"precision": "f64", "transform": "1,0.4,-0.3,2"},
        {"formula": "burning_ship", "re": "-1.76", "im": "-0.03", "precision": "f64"},
        {"formula": "tricorn", "re": "0.3", "im": "0.6", "span": "0.5"},
        {"julia_re": "-0.8", "julia_im": "0.156", "re": "0", "span": "3", "precision": "f64"},
    ],
)
def test_distance_and_slope_are_those_of_a_finite_difference(server, fields):
    view = {**VIEW, **fields}
    found = samples(server, "count,distance,slope", **view)
    rows, columns = np.nonzero(found["distance"] > 0.1)
    assert len(rows) > 500
    wrong, shift = 0, 2.0**-30
    with gmpy2.local_context(precision=120):
        for row, column in zip(rows[::11].tolist(), columns[::11].tolist(), strict=True):
            count, distance, slope = found[row, column].tolist()
            right, up = column + 0.5 - view["width"] / 2, view["height"] / 2 - row - 0.5
            here, across, above = (
                gmpy2.log(abs(orbit_end(view, right + x, up + y, count)))
                for x, y in ((0, 0), (shift, 0), (0, shift))
            )
            gradient = complex(across - here, above - here) / shift
            wrong += abs(distance * gradient * np.exp(-1j * slope) / float(here) - 1) > 0.01
    assert wrong <= len(rows) // 11 // 100
    assert not found[found["count"] == 0]["distance"].any()


@pytest.mark.parametrize(
    ("scale", "period", "value"),
    [
        ("linear", 50, lambda found: found["smooth"]),
        ("sqrt", 3, lambda found: np.sqrt(found["smooth"])),
        ("log", 0.7, lambda found: np.log(found["smooth"])),
        ("distance", 4, lambda found: np.log(np.maximum(found["distance"], 1 / 64))),
    ],
)
def test_a_scale_runs_through_the_palette(server, scale, period, value):
    found = samples(server, "smooth,distance", **VIEW)
    escaped = found["smooth"] > 0
    stops = ",".join(f"{i / 255}:{i:02x}0000" for i in range(256))
    colours = {"palette": stops, "palette_period": period, "palette_offset": 0.3}
    red = pixels(server, **VIEW, **colours, palette_scale=scale)[escaped][:, 0]
    error = red / 255 - (value(found[escaped]) / period + 0.3)
    assert np.abs((error + 0.5) % 1 - 0.5).max() < 0.006


@pytest.mark.parametrize(("scale", "period"), [("linear", "auto"), ("sqrt", 16), ("distance", 10)])
def test_a_record_holds_the_period_that_repeats_its_picture(server, scale, period):
    record = server.render(palette_scale=scale, width=32, height=24, format="json").json()
    assert record["request"]["palette_period"] == period
    assert server.render(**record["request"]).json()["checksum"] == record["checksum"]


def test_a_histogram_gives_colours_equal_areas_of_the_whole(server):
    view = {**VIEW, "width": 300, "height": 200, "palette_scale": "histogram"}
    view["palette"] = "0:f00,.25:f00,.25:0f0,.5:0f0,.5:00f,.75:00f,.75:fff,1:fff"
    whole = pixels(server, **view)
    _, areas = np.unique(whole[whole[..., :3].any(axis=2)], axis=0, return_counts=True)
    assert np.abs(areas / areas.sum() - 0.25).max() < 0.02
    assert np.array_equal(pixels(server, **view, crop="250,10,40,30"), whole[10:40, 250:290])
    server.get("/v1/tiles/0/0/0.png", palette_scale="histogram").problem(400, "palette_scale")


@pytest.mark.parametrize(
    "typed", ["0.5:#FFF, 0:#000", "0%: 000000 50%: ffffff", " 0 : 000 , 5e-1 : fff ,"]
)
def test_positioned_stops_are_read_as_people_type_them(server, typed):
    clean = pixels(server, **VIEW, palette="0:000000,0.5:ffffff")
    assert np.array_equal(pixels(server, **VIEW, palette=typed), clean)


@pytest.mark.parametrize(
    ("palette", "cause"),
    [
        ("0:000,fff", "every stop"),
        ("0:000,2:fff", "0 to 1"),
        ("000,ffff", "3 or 6"),
        ("000," * 1025, "1024"),
    ],
)
def test_bad_stops_are_refused_by_their_cause(server, palette, cause):
    assert cause in server.post("/v1/render", {"palette": palette}).problem(400, "palette")


@pytest.mark.parametrize("colours", [{"palette": "ff8000,ff8000"}, {"color": "rgb(1, 128/255, 0)"}])
def test_a_transparent_interior_leaves_no_fringe(server, colours):
    inside = samples(server, "count", **VIEW, samples=2)["count"] == 0
    covered = 1 - inside.reshape(64, 2, 96, 2).mean(axis=(1, 3))
    found = pixels(server, **VIEW, **colours, samples=2, interior="#00f0")
    assert np.abs(found[..., 3] - 255 * covered).max() <= 0.5
    assert ((covered > 0) & (covered < 1)).sum() > 100
    assert (found[covered > 0][:, :3] == (255, 128, 0)).all()
    opaque = pixels(server, **VIEW, **colours, interior="123456")
    assert set(map(tuple, opaque.reshape(-1, 4))) == {(255, 128, 0, 255), (0x12, 0x34, 0x56, 255)}


def test_an_outline_darkens_only_what_is_near_the_set(server):
    distance = samples(server, "distance", **VIEW)["distance"]
    red = pixels(server, **VIEW, palette="fff,fff", shading="outline")[..., 0]
    assert (red[distance >= 0.5] == 255).all()
    assert (red[distance < 0.02] < 60).all()
    assert (red[distance < 0.4] < 240).all()


@pytest.mark.parametrize("light", [45, 200])
def test_a_relief_is_brightest_where_it_faces_the_light(server, light):
    found = samples(server, "distance,slope", **VIEW)
    red = pixels(server, **VIEW, palette="888,888", shading="relief", light=light)[..., 0]
    escaped = found["distance"] > 0
    facing = np.cos(found["slope"][escaped] - np.radians(light))
    assert np.corrcoef(facing, red[escaped])[0, 1] > 0.9


def test_adaptive_samples_are_as_clean_as_sixteen(server):
    truth = pixels(server, **VIEW, samples=16)
    chosen, grid = (np.mean((pixels(server, **VIEW, samples=n) - truth) ** 2) for n in ("auto", 4))
    assert chosen <= grid


def test_adaptive_samples_do_not_depend_on_the_crop(server):
    whole = pixels(server, **VIEW, samples="auto")
    assert np.array_equal(
        pixels(server, **VIEW, samples="auto", crop="31,7,9,40"), whole[7:47, 31:40]
    )
    assert (
        server.render(**VIEW, samples="auto", format="json").json()["request"]["samples"] == "auto"
    )


@pytest.mark.parametrize(
    "fields",
    [
        {"shading": "both", "palette_scale": "distance", "samples": 3, "format": "rgba"},
        {
            "shading": "relief",
            "palette_scale": "sqrt",
            "samples": "auto",
            "jitter": True,
            "format": "rgba",
        },
        {"palette_scale": "histogram", "interior": "40608080", "samples": 2, "bits": 16},
        {"format": "npy", "channels": "slope,z,count,distance,smooth", "jitter": True},
    ],
)
def test_every_engine_gives_the_same_picture(server, fields):
    checksums = set()
    for engine in "single", "opencl":
        run = server.render(**VIEW, **fields, engine=engine).headers["Fractile-Run"]
        record = server.get(f"/v1/runs/{run}").ok().json()
        checksums.add((record["checksum"], record["iterations_total"]))
    assert len(checksums) == 1


def scene(name):
    request = SCENES[name]["request"]
    return {
        "re": request["re"],
        "im": request["im"],
        "span": request["span"],
        "width": 48,
        "height": 48,
    }


@pytest.mark.parametrize(
    ("view", "enough"),
    [
        (scene("deep-46"), 10**7),
        ({**SPIRAL, "re": "-0.74813210", "im": "0.08408816", "span": "7e-15"}, 10**6),
        ({**SPIRAL, "re": "0.2500001", "im": "0", "span": "1e-10"}, 10**6),
        (
            {**SPIRAL, "re": "0", "im": "0", "span": "3", "julia_re": "0.250001", "julia_im": "0"},
            10**6,
        ),
    ],
)
def test_the_automatic_limit_leaves_little_black_for_want_of_it(server, view, enough):
    answer = server.render(**view)
    limit = int(answer.headers["Fractile-Iterations"])
    assert "Fractile-Warning" not in answer.headers
    counts = samples(server, "count", **view, iterations=enough)["count"]
    assert (counts > limit).mean() <= 0.01
    assert limit <= 8 * counts.max()

    assert json.loads(Image.open(io.BytesIO(answer.body)).text["fractile"])["iterations"] == limit
    part = server.render(**view, crop="0,0,1,1", format="json").json()
    assert part["request"]["iterations"] == limit


@pytest.mark.parametrize(
    ("view", "limit"),
    [({}, 640), ({"re": "-0.1", "span": "0.01"}, 1704), ({"re": "3", "span": "1"}, 770)],
)
def test_the_limit_of_the_span_stays_where_it_is_enough(server, view, limit):
    answer = server.render(**view, width=320, height=240, format="json")
    assert answer.json()["request"]["iterations"] == limit
    assert answer.json()["warnings"] == []


def test_a_view_that_needs_more_than_the_server_allows_says_so(serve):
    server = serve("--max-iterations", 40000)
    answer = server.render(**scene("deep-46"), format="json")
    assert answer.headers["Fractile-Warning"] == "iterations_exhausted"
    assert answer.json()["warnings"] == ["iterations_exhausted"]
    assert answer.json()["request"]["iterations"] <= 40000
