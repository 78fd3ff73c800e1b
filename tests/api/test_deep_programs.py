"""Deep zoom of formulas that are not built in."""

import json
import struct

import gmpy2
import pytest
from support import ROOT

SCENES = json.loads((ROOT / "tests/formula-scenes.json").read_text())


def counts_of(response):
    return struct.unpack(f"<{len(response.body) // 4}I", response.body)


@pytest.mark.parametrize("name", SCENES)
def test_scenes_have_their_exact_counts(server, name):
    request, exact = SCENES[name]["request"], SCENES[name]["exact"]
    response = server.render(**request, format="iterations", engine="cpu")
    assert response.headers["Fractile-Precision"] == "deep"
    assert "Fractile-Warning" not in response.headers
    counts = counts_of(response)
    assert [[x, y, counts[y * request["width"] + x]] for x, y, _ in exact] == exact


@pytest.mark.parametrize(
    "fields",
    [
        {"formula": "mandelbrot"},
        {"formula": "(z^4 - conj(z)*re(c))/(3 + i) + norm(z)*exp(1) + c"},
        {"formula": "if floor(n/2) - 2*floor(n/4) < 1 then tricorn else z^3 + c", "start": "c^2"},
    ],
)
def test_the_check_knows_what_zooms_deep(server, fields):
    answer = server.post("/v1/formulas/check", {**fields, "build": False}).ok().json()
    assert (answer["deep"], answer["deep_reason"]) == (True, None)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"formula": "z^2 + 1/c"}, "divides"),
        ({"formula": "sin(z) + c"}, "function"),
        ({"formula": "z*abs(z) + c"}, "abs()"),
        ({"formula": "z^2.5 + c"}, "whole number"),
        ({"formula": "z^2000 + c"}, "1024"),
        ({"formula": "if re(z) > 0 then z^3 + c else c"}, "condition"),
        ({"formula": "if n == 5000 then z^3 + c else mandelbrot"}, "repeat"),
        ({"formula": "if n - 999*floor(n/999) < 1 then tricorn else mandelbrot"}, "256"),
        ({"formula": "z^2 + c + previous/2"}, "previous"),
        ({"formula": "z^3 + c", "stop": "re(z) > 1"}, "stop"),
        ({"formula": "z^3 + c", "start": "sqrt(c)"}, "start"),
    ],
)
def test_a_formula_without_deep_zoom_says_why(server, fields, reason):
    answer = server.post("/v1/formulas/check", {**fields, "build": False}).ok().json()
    assert answer["deep"] is False
    assert reason in answer["deep_reason"]
    view = {**fields, "span": "1e-30", "width": 8, "height": 8, "engine": "cpu"}
    refusal = server.post("/v1/render", {**view, "precision": "deep"}).problem(400, "precision")
    assert answer["deep_reason"] in refusal
    assert "precision_exhausted" in server.render(**view).headers.get_all("Fractile-Warning")


def test_an_orbit_follows_the_exact_one(server):
    scene = SCENES["two-powers"]["request"]
    px, py, count = SCENES["two-powers"]["exact"][0]
    answer = server.post("/v1/orbit", {**scene, "px": px, "py": py, "engine": "cpu"}).ok().json()
    assert (answer["count"], len(answer["steps"])) == (count, count)
    with gmpy2.local_context(precision=400):
        z, c = 0, gmpy2.mpc(gmpy2.mpfr(scene["re"]), gmpy2.mpfr(scene["im"]))
        c += gmpy2.mpc(px - 79.5, 59.5 - py) * gmpy2.mpfr(scene["span"]) / 160
        for step in answer["steps"]:
            z = z ** (2 if step["n"] % 2 else 3) + c
            ours = complex(float(step["z"]["re"]), float(step["z"]["im"]))
            assert ours == pytest.approx(complex(z), rel=1e-4)


def assert_stable_counts_are_exact(server, power, view, row):
    """Along one row of 256 by 256 samples of z^power + c."""
    fields = {"width": 256, "height": 256, "crop": f"0,{row},256,1", "format": "iterations"}
    counts = counts_of(server.render(**view, **fields, engine="cpu"))

    def point(prefix=""):
        return gmpy2.mpc(gmpy2.mpfr(view[prefix + "re"]), gmpy2.mpfr(view[prefix + "im"]))

    def exact(x, y):
        sample = point() + gmpy2.mpc(x, y) * gmpy2.mpfr(view["span"]) / 256
        z, c = (sample, point("julia_")) if "julia_re" in view else (0, sample)
        for count in range(1, view["iterations"] + 1):
            z = z**power + c
            if abs(z) > 256:
                return count
        return 0

    with gmpy2.local_context(precision=300):
        for px in range(0, 256, 2):
            x, y = px - 127.5, 127.5 - row
            if counts[px] != (count := exact(x, y)):
                shifts = [(1, 0), (-1, 0), (0, 1), (0, -1)]
                assert any(exact(x + u / 16, y + v / 16) != count for u, v in shifts), px


@pytest.mark.parametrize(
    ("power", "re", "im", "span", "limit"),
    [
        (6, "-0.025348787479094349512381925432", "0.858552752085164037720136666832", "4e-15", 288),
        (
            7,
            "0.3060323048346961381546895327211898",
            "-0.7082942064974415951387348696481757",
            "1e-19",
            336,
        ),
        (
            12,
            "0.6854276279145159536830869844705220697637623",
            "-0.4100832302376007239584889030517378248977413",
            "3e-28",
            552,
        ),
        (
            24,
            "-0.91220837939706113292685528643663845076263926655109772661",
            "0.060639720992127530661616188718341418978727329517120321456",
            "1e-42",
            948,
        ),
    ],
)
def test_miniatures_of_high_powers_are_right(server, power, re, im, span, limit):
    """Their orbits return to a wide disc about 0, whose power is too small to add to c in f64."""
    view = {"formula": f"z^{power} + c", "re": re, "im": im, "span": span, "iterations": limit}
    assert_stable_counts_are_exact(server, power, view, row=64)


@pytest.mark.parametrize(
    ("formula", "zoom", "steps"),
    [("z^12/2^66 + c", 64, 1), ("if fract(n/2) == 0 then z^4 + c else z^3", 1, 2)],
)
def test_a_high_power_is_right_however_it_is_written(server, formula, zoom, steps):
    """Each has the orbits of z^12 + c, but larger or in more steps."""
    re = "0.6854276279145159536830869844705220697637623"
    im = "-0.4100832302376007239584889030517378248977413"
    view = {"width": 32, "height": 24, "format": "iterations", "engine": "cpu"}

    def escaped(formula, zoom, steps):
        with gmpy2.local_context(precision=300):
            place = {"re": re, "im": im, "span": "3e-28"}
            place = {name: str(gmpy2.mpfr(value) * zoom) for name, value in place.items()}
        fields = {"formula": formula, "iterations": 400 * steps, "escape_radius": 256 * zoom}
        return [-(-count // steps) for count in counts_of(server.render(**view, **place, **fields))]

    pairs = zip(escaped("z^12 + c", 1, 1), escaped(formula, zoom, steps), strict=True)
    assert sum(a != b for a, b in pairs) <= 0.05 * 32 * 24


def test_a_wide_julia_set_of_a_high_power_is_right(server):
    """Here the orbit of 0 stays on the Julia set, so the disc about 0 is full of detail."""
    view = {"formula": "z^24 + c", "re": "0", "im": "0", "span": "2.5", "iterations": 300}
    view["julia_re"] = "-0.92747304611758370626645501295073"
    view["julia_im"] = "-0.311586845294909984077778432954623"
    assert_stable_counts_are_exact(server, 24, view, row=122)


def test_an_automatic_limit_follows_the_scene(server):
    """The same orbits, with each step spread over 64, outlast the limit that the depth suggests."""
    slow = "if n - 64*floor(n/64) == 0 then z^3 + c else z"
    view = {"re": "0.38495", "im": "0", "span": "1e-20", "width": 16, "height": 12}
    view |= {"format": "iterations", "engine": "cpu"}
    quick = counts_of(server.render(**view, formula="z^3 + c", iterations=10**5))
    assert min(quick) > 0
    assert counts_of(server.render(**view, formula=slow)) == tuple(64 * count for count in quick)
