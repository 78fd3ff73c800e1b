"""Iteration limits past 32 bits, in deep zoom."""

import io
import math
from decimal import Context, Decimal
from functools import cache, reduce

import gmpy2
import numpy as np
import pytest

PERIOD = 2000
BEYOND_CUSP = 1.6e-12
LIMIT = 10**15


@cache
def cusp_view():
    """Two pixels about the last minibrot of its period before -2, which is so small that it is an
    exact copy. The left one is inside it. The right one is just beyond its cusp, and so takes
    pi / sqrt(BEYOND_CUSP) periods to get away."""
    bits = 4 * PERIOD + 100  # of the fractions in these whole numbers
    one = 1 << bits
    c = (148 * one // 10 >> 2 * PERIOD) - 2 * one
    for _ in range(11):
        orbit, by_c = [c], 1 << 2 * PERIOD  # this and by_z have half as many
        while len(orbit) < PERIOD:
            by_c = (2 * orbit[-1] * by_c >> bits) + (1 << 2 * PERIOD)
            orbit.append((orbit[-1] ** 2 >> bits) + c)
        c -= (orbit[-1] << 2 * PERIOD) // by_c
    by_z = reduce(lambda product, z: 2 * z * product >> bits, orbit[:-1], 1 << 2 * PERIOD)
    span = (1 + 4 * Decimal(BEYOND_CUSP)) * 16**PERIOD / (by_c * by_z)
    re = Context(prec=bits // 3).divide(c, one)
    rotate = math.degrees(BEYOND_CUSP**1.5 / 2)  # off the real axis, which never escapes
    return {"re": str(re), "im": "0", "span": str(span), "rotate": rotate, "width": 2, "height": 1}


def samples(server, **fields):
    return np.load(io.BytesIO(server.render(**cusp_view(), format="npy", **fields).body))[0]


def test_a_count_is_whole_and_the_limit_is_exact(server):
    inside, outside = samples(server, iterations=LIMIT)
    count = int(outside["count"])
    assert inside["count"] == 0
    assert count == pytest.approx(PERIOD * math.pi / math.sqrt(BEYOND_CUSP), rel=1e-3)
    assert count - 1.1 < outside["smooth"] < count
    assert list(samples(server, iterations=count)["count"]) == [0, count]
    assert list(samples(server, iterations=count - 1)["count"]) == [0, 0]

    record = server.render(**cusp_view(), iterations=LIMIT, format="json").json()
    assert record["iterations_total"] == LIMIT + count
    assert server.get(f"/v1/runs/{record['id']}").json()["request"]["iterations"] == LIMIT
    orbit = server.post("/v1/orbit", {**cusp_view(), "iterations": LIMIT, "px": 1, "py": 0}).ok()
    assert orbit.json()["count"] == count


def test_a_colour_program_sees_the_whole_count(server):
    count = int(samples(server, iterations=LIMIT)["count"][1])
    color = f"rgb(if n > {count - 1} then 1 else 0, if n > {count} then 1 else 0, 0)"
    body = server.render(**cusp_view(), iterations=LIMIT, color=color, format="rgba").body
    assert list(body) == [255, 255, 0, 255, 255, 0, 0, 255]


def test_the_palette_goes_by_the_whole_count(server):
    smooth = samples(server, iterations=LIMIT)["smooth"][1]
    ramp = {"palette": "0:000000,0.5:ffffff", "format": "rgba", "iterations": LIMIT}
    for scale, period, value in (("linear", 2**29 * 1.6, smooth), ("sqrt", 1e5, math.sqrt(smooth))):
        ramp |= {"palette_scale": scale, "palette_period": period}
        white = server.render(**cusp_view(), **ramp, palette_offset=0.5 - value / period)
        assert white.body[4] >= 250


def test_a_device_agrees_and_totals_stop_growing(serve):
    server = serve(opencl=True)
    inside = {"re": "-0.1", "im": "0.3", "span": "1e-20", "width": 160, "height": 120}
    for view in (cusp_view(), inside, {**inside, "samples": "auto"}):
        cpu, device = (
            server.render(**view, iterations=LIMIT, format="json", engine=engine).json()
            for engine in ("cpu", "opencl")
        )
        assert cpu["checksum"] == device["checksum"]
        assert cpu["iterations_total"] == device["iterations_total"]
        assert (cpu["iterations_total"] == 2**63 - 1) == (view != cusp_view())


def test_a_program_counts_as_far(serve):
    server = serve(env={"MALLOC_PERTURB_": "165"})  # so that an unwritten channel shows
    view = {
        "formula": "z^3 + c",
        "re": "0.1",
        "im": "0.1",
        "span": "1e-20",
        "width": 4,
        "height": 4,
    }
    record = server.render(**view, iterations=10**12, format="json").json()
    assert (record["precision"], record["iterations_total"]) == ("deep", 16 * 10**12)


def test_what_cannot_count_so_far_says_so(server):
    def refusal(**fields):
        return server.post("/v1/render", {**cusp_view(), **fields}).problem(413, "iterations")

    assert "npy" in refusal(iterations=2**32 + 1, format="iterations")
    assert "precision=deep" in refusal(iterations=3e9, precision="deep32")
    assert str(LIMIT) in refusal(iterations=LIMIT + 1)
    relaxed = server.render(**cusp_view(), iterations=3e9, math="relaxed", format="iterations")
    assert relaxed.headers["Fractile-Precision"] == "deep"


def test_a_deep_place_keeps_its_limit(server):
    place = "Re: -2\nIm: 0\nZoom: 1e30\nIterations: 50000000000\n"
    answer = server.post("/v1/locations", place.encode()).ok()
    assert answer.json()["request"]["iterations"] == 5 * 10**10


def test_a_view_with_no_period_of_its_own_takes_that_of_the_set_round_it(server):
    """The orbit of 0.25 creeps towards 0.5 for ever, and no sample's comes back to 0."""
    view = {"re": "0.25", "im": "0", "span": "2e-9", "width": 4, "height": 1, "precision": "deep"}
    body = server.render(**view, iterations=LIMIT, format="npy", engine="cpu").body
    counts = [0, 0]
    with gmpy2.local_context(precision=128):
        for c in gmpy2.mpfr("0.25000000025"), gmpy2.mpfr("0.25000000075"):
            z, count = 0, 0
            while z <= 256:
                z, count = z * z + c, count + 1
            counts.append(count)
    assert list(np.load(io.BytesIO(body))[0]["count"]) == counts
