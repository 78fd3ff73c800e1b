"""/v1/find and `fractile find`."""

import json
import random
from decimal import Decimal

import gmpy2
import numpy as np
import pytest
from support import receive, run, wait_until

SMALL = {"width": 48, "height": 48}
CELTIC = "let w = z^2; complex(abs(re(w)), im(w)) + c"
HYBRID = "if n - 3*floor(n/3) == 0 then burning_ship else mandelbrot"


def fold(z):
    return gmpy2.mpc(abs(z.real), abs(z.imag))


STEPS = {
    "mandelbrot": lambda z, c, _: z * z + c,
    "burning_ship": lambda z, c, _: fold(z) ** 2 + c,
    "tricorn": lambda z, c, _: z.conjugate() ** 2 + c,
    "z^3 + c": lambda z, c, _: z**3 + c,
    "z^5 + c": lambda z, c, _: z**5 + c,
    CELTIC: lambda z, c, _: gmpy2.mpc(abs((z * z).real), (z * z).imag) + c,
    HYBRID: lambda z, c, n: (z if n % 3 else fold(z)) ** 2 + c,
}


def find(server, **fields):
    return server.post("/v1/find", fields).ok().json()


def unescaped(server, request):
    body = server.render(**{**request, **SMALL, "format": "iterations", "engine": "cpu"}).body
    return np.frombuffer(body, "<u4").reshape(SMALL["height"], -1) == 0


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


def nuclei(period):
    """Every centre of this period in the Mandelbrot set, by Newton's method from all round it, and
    whether it is a bulb's, by the shape estimate of Dolotin and Morozov."""
    c = 2.1 * np.exp(2j * np.pi * np.arange(8 << period) / (8 << period))
    for _ in range(4 << period):
        z, dc, dz, dcdc, dcdz, least = c, 1, 1, 0, 0, np.inf
        for _ in range(period - 1):
            least = np.minimum(least, abs(z))
            dcdc, dcdz = 2 * (z * dcdc + dc * dc), 2 * (z * dcdz + dc * dz)
            z, dc, dz = z * z + c, 2 * z * dc + 1, 2 * z * dz
        c = c - z / dc
    with np.errstate(all="ignore"):
        bulb = abs((dcdc / (2 * dc) + dcdz / dz) / (dc * dz)) > 0.5
    exact = (abs(z) < 1e-9) & (least > 1e-6)
    return dict(zip(np.round(c[exact], 9), (bulb & exact)[exact], strict=True))


def test_the_lowest_period_in_the_view_wins(server):
    known = {period: nuclei(period) for period in range(1, 9)}
    assert [len(each) for each in known.values()] == [1, 1, 3, 6, 15, 27, 63, 120]
    sets = [(period, c) for period in known for c, bulb in known[period].items() if not bulb]
    chance = random.Random(1)
    for _ in range(60):
        span = 10 ** chance.uniform(-2.5, 0.3)
        offset = complex(chance.uniform(-0.5, 0.5), chance.uniform(-0.5, 0.5))
        centre = chance.choice(sets)[1] + span * offset
        inside = [
            (period, c)
            for period, c in sets
            if max(abs((c - centre).real), abs((c - centre).imag)) < span / 2
        ]
        found = find(server, re=str(centre.real), im=str(centre.imag), span=str(span), **SMALL)
        at = complex(float(found["re"]), float(found["im"]))
        assert found["period"] == inside[0][0], (centre, span)
        assert any(abs(at - c) < 1e-8 for _, c in inside)


def test_a_bulb_is_the_answer_only_where_there_is_nothing_else(server):
    assert find(server, re="-1", im="0", span="0.2")["period"] == 2
    valley = find(server, re="-0.7453", im="0.1127", span="0.0104")
    assert float(valley["size"]) < 1e-4
    assert_returns_to_zero(valley, "mandelbrot")


@pytest.mark.parametrize(
    ("formula", "re", "im", "like"),
    [
        ("mandelbrot", "0", "1", ["mandelbrot"]),
        ("burning_ship", "-2", "0", []),
        ("burning_ship", "-1.9", "1e-11", []),
        (CELTIC, "-0.8089085136540643052", "-0.1618060754877891096", []),
        ("tricorn", "-2", "0", ["mandelbrot", "tricorn"]),
        ("z^3 + c", "0.3406250193166066401943942", "1.2712298784187062391356130", ["z^3 + c"]),
        ("z^5 + c", "0.6811427258340048821126356", "0.0929357311269776115193022", ["z^5 + c"]),
        (HYBRID, "-0.8684030225020353245", "-0.7024553063845471961", ["mandelbrot", "tricorn"]),
    ],
)
def test_a_miniature_is_framed_as_the_whole_set_is(server, formula, re, im, like):
    """A period of a hybrid is like its first step alone, or that mirrored. One that begins with a
    fold is like no set that has a name."""
    found = find(server, formula=formula, re=re, im=im, span="1e-10", iterations=5000, **SMALL)
    assert_returns_to_zero(found, formula)
    assert max(abs(float(found["re"]) - float(re)), abs(float(found["im"]) - float(im))) <= 5.1e-11

    request = found["request"]
    assert "transform" in request or formula not in (HYBRID, CELTIC)
    ours = unescaped(server, request)
    assert 0.02 < ours.mean() < 0.5
    assert ours.sum() == ours[1:-1, 1:-1].sum()
    whole = {"re": "0", "im": "0", "iterations": 256}
    whole["span"] = str(float(gmpy2.mpfr(request["span"]) / gmpy2.mpfr(found["size"])))
    differences = [(ours != unescaped(server, {**whole, "formula": each})).sum() for each in like]
    assert min(differences, default=0) < 0.15 * ours.sum()


@pytest.mark.parametrize(
    ("steps", "adding", "re", "im"),
    [(2, 0, "-1.2599210498948731647672106", "0"), (2, 1, "-1.2599210498948731647672106", "0")]
    + [(3, adding, "-1.1040895136738123376495054", "0") for adding in range(3)],
)
def test_steps_that_add_no_c_raise_the_power(server, steps, adding, re, im):
    """One of the squares adds c, so each round is a step of z^4 + c or z^8 + c. Here is its tip."""
    view = {"re": re, "im": im, "span": "1e-12", "iterations": 5000, **SMALL}
    formula = f"if n - {steps}*floor(n/{steps}) == {adding} then z^2 + c else z^2"
    found = find(server, formula=formula, **view)
    plain = find(server, formula=f"z^{2**steps} + c", **view)
    assert found["period"] == steps * plain["period"]
    assert float(found["size"]) == pytest.approx(float(plain["size"]), rel=1e-3, abs=0)
    assert abs(Decimal(found["re"]) - Decimal(plain["re"])) < Decimal(plain["size"]) / 1000
    ours, theirs = unescaped(server, found["request"]), unescaped(server, plain["request"])
    assert 0.02 < ours.mean() < 0.5 and (ours != theirs).sum() < 0.02 * ours.sum()


@pytest.mark.parametrize(("first", "like"), [("-z", "mandelbrot"), ("conj(z)", "tricorn")])
def test_a_first_step_may_be_linear(server, first, like):
    view = {"re": "-1.76", "im": "0", "span": "0.1", **SMALL}
    found = find(server, formula=f"if n - 2*floor(n/2) == 1 then {first} else z^2 + c", **view)
    plain = find(server, formula=like, **view)
    assert (found["period"], plain["period"]) == (6, 3)
    assert float(found["re"]) == pytest.approx(-1.7548776662466927)
    assert float(found["size"]) == pytest.approx(float(plain["size"]), rel=1e-3, abs=0)


def test_a_power_too_high_to_measure_is_refused(server):
    formula = "if n - 12*floor(n/12) == 0 then z^2 + c else z^2"
    assert "add no c" in server.post("/v1/find", {"formula": formula}).problem(400)


@pytest.mark.parametrize(
    ("power", "re", "im", "span"), [(2, "0", "1", "1e-8"), (12, "-0.870073", "0.1744364", "1e-3")]
)
def test_the_critical_point_may_move_with_c(server, power, re, im, span):
    """z + c follows z^power + c."""
    view = {"re": re, "im": im, "span": span, "iterations": 800, **SMALL}
    found = find(server, formula=f"(z + c)^{power}", **view)
    plain = find(server, formula=f"z^{power} + c", **view)
    assert found["period"] == plain["period"]
    assert float(found["size"]) == pytest.approx(float(plain["size"]), rel=1e-3, abs=0)
    assert found["request"]["span"][:5] == plain["request"]["span"][:5]


def test_a_set_that_cannot_be_measured_is_refused(server):
    view = {"re": "0.9291741168337624", "im": "-0.656470910834524", "span": "1e-12"}
    answer = server.post("/v1/find", {"formula": "(z^2 + c)^3", "iterations": 800, **view})
    assert "second critical point" in answer.problem(400)


def test_the_critical_point_need_not_be_0(server):
    """z -> c z (1 - z) is z^2 + c/2 - c^2/4 in other coordinates."""
    found = find(server, formula="c*z*(1 - z)", start="0.5", re="3.83", im="0", span="0.05")
    c = float(found["re"]) / 2 - float(found["re"]) ** 2 / 4
    assert (found["period"], c**3 + 2 * c**2 + c + 1) == (3, pytest.approx(0, abs=1e-13))


def test_a_deep_one_is_found(server):
    found = find(server, re="0", im="1", span="1e-400")
    assert -805 < gmpy2.log10(gmpy2.mpfr(found["size"])) < -795
    assert_returns_to_zero(found, "mandelbrot")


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
