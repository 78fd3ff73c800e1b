"""/v1/find and `fractile find`."""

import json
import struct

import gmpy2
import pytest
from support import receive, run, wait_until

SMALL = {"width": 48, "height": 48}
SHIP = "complex(abs(re(z)), abs(im(z)))"
HYBRID = "if n - 3*floor(n/3) == 0 then burning_ship else mandelbrot"


def fold(z):
    return gmpy2.mpc(abs(z.real), abs(z.imag))


STEPS = {
    "mandelbrot": lambda z, c, _: z * z + c,
    "burning_ship": lambda z, c, _: fold(z) ** 2 + c,
    "tricorn": lambda z, c, _: z.conjugate() ** 2 + c,
    "z^3 + c": lambda z, c, _: z**3 + c,
    "z^5 + c": lambda z, c, _: z**5 + c,
    f"{SHIP}^3 + c": lambda z, c, _: fold(z) ** 3 + c,
    HYBRID: lambda z, c, n: (z if n % 3 else fold(z)) ** 2 + c,
}


def find(server, **fields):
    return server.post("/v1/find", fields).ok().json()


def unescaped(server, request):
    body = server.render(**{**request, **SMALL, "format": "iterations"}).body
    return [count == 0 for (count,) in struct.iter_unpack("<I", body)]


def assert_returns_to_zero(found, formula):
    """At the centre, far more nearly than a thousandth of the set's size away, and not sooner."""
    size = gmpy2.mpfr(found["size"])
    with gmpy2.local_context(precision=200 - 2 * int(gmpy2.log2(size))):
        centre = gmpy2.mpc(gmpy2.mpfr(found["re"]), gmpy2.mpfr(found["im"]))
        orbits = []
        for c in centre, centre + size / 1000:
            z = gmpy2.mpc(0)
            orbits.append([abs(z := STEPS[formula](z, c, n + 1)) for n in range(found["period"])])
    assert orbits[0][-1] < orbits[1][-1] / 1000
    assert orbits[0][-1] == min(orbits[0])


def test_the_set_of_period_three(server):
    """Its centre is the real root of c^3 + 2c^2 + c + 1."""
    found = server.get("/v1/find", re="-1.76", im="0.001", span="0.1").ok().json()
    c = float(found["re"])
    assert (found["period"], float(found["im"])) == (3, pytest.approx(0, abs=1e-20))
    assert c**3 + 2 * c**2 + c + 1 == pytest.approx(0, abs=1e-14)
    assert float(found["size"]) == pytest.approx(0.019, rel=0.01)
    assert (found["request"]["rotate"], found["request"]["flip"]) == (0, False)


def test_the_lowest_period_in_the_view_wins(server):
    periods = [
        find(server, re=re, im="0", span=span)["period"]
        for re, span in [("-0.9", "2"), ("-1.5", "1.2"), ("-1.6", "0.7"), ("-1.95", "0.08")]
    ]
    assert periods == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("formula", "re", "im"),
    [
        ("mandelbrot", "0", "1"),
        ("z^3 + c", "0.3406250193166066401943942", "1.2712298784187062391356130"),
        ("z^5 + c", "0.6811427258340048821126356", "0.0929357311269776115193022"),
    ],
)
def test_a_miniature_is_framed_as_the_whole_set_is(server, formula, re, im):
    found = find(server, formula=formula, re=re, im=im, span="1e-10", iterations=5000, **SMALL)
    assert_returns_to_zero(found, formula)
    assert max(abs(float(found["re"]) - float(re)), abs(float(found["im"]) - float(im))) <= 5.1e-11

    request = found["request"]
    whole = {"formula": formula, "re": "0", "im": "0", "iterations": 256}
    whole["span"] = str(float(gmpy2.mpfr(request["span"]) / gmpy2.mpfr(found["size"])))
    ours, theirs = unescaped(server, request), unescaped(server, whole)
    assert sum(a != b for a, b in zip(ours, theirs, strict=True)) < 0.15 * sum(theirs)


def test_depth_goes_part_of_the_way(server):
    view = {"re": "0", "im": "1", "span": "1e-20", "palette": "000000,ffffff", **SMALL}
    requests = [find(server, **view, depth=depth)["request"] for depth in (0, 0.5, 1)]
    first, half, last = (float(request.pop("span")) for request in requests)
    assert (first, half**2) == pytest.approx((1e-20, first * last), rel=1e-4, abs=0)
    assert requests[0] == requests[1] == requests[2]
    assert requests[0]["palette"] == view["palette"]


@pytest.mark.parametrize(
    "view",
    [
        {"re": "1", "im": "1", "span": "0.1"},
        {"re": "-0.1", "im": "0.3", "span": "0.01", "iterations": 10**9},
        {"re": "0", "im": "1", "span": "1e-20", "iterations": 20},
    ],
)
def test_a_view_without_one_is_not_found(server, view):
    assert "no miniature set" in server.post("/v1/find", view).problem(404)


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"julia_re": "0.3", "julia_im": "0"}, "julia_re"),
        ({"formula": "sin(z) + c"}, "formula"),
        ({"formula": "z + c"}, "formula"),
        ({"depth": 1.5}, "depth"),
        ({"dept": 1}, "dept"),
    ],
)
def test_bad_questions_name_their_field(server, fields, field):
    server.post("/v1/find", fields).problem(400, field)


def test_a_search_shows_progress_and_can_be_cancelled(server):
    view = {"re": "-2", "im": "0", "span": "1e-30000", "iterations": 10**6, "id": "long-find"}
    waiting = server.send("POST", "/v1/find", view)
    wait_until(lambda: server.get("/v1/runs/long-find").json().get("progress"))
    server.delete("/v1/runs/long-find").ok()
    receive(waiting).problem(409)
    record = server.get("/v1/runs/long-find").json()
    assert (record["kind"], record["status"]) == ("find", "cancelled")


def test_the_command_gives_the_routes_answer(server):
    view = {"formula": "z^3 + c", "re": "0", "im": "1.1", "span": "0.1", "depth": "0.5"}
    result = run("find", *(f"--{name}={value}" for name, value in view.items()))
    assert json.loads(result.stdout) == find(server, **view)
    missing = run("find", "--re", 9)
    assert (missing.returncode != 0, missing.stdout) == (True, b"")
    assert b"no miniature set" in missing.stderr
