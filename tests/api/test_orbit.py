"""/v1/orbit."""

import struct

import gmpy2
import pytest
from support import ENDLESS, SCENES, receive

ONE = {"re": "1", "im": "0", "width": 1, "height": 1, "px": 0, "py": 0}
PROGRAM = "let w = z*z; let size = abs(w); let far = size > 2; w*w + c*0.5i + n/100"


def orbit(server, **fields):
    return server.post("/v1/orbit", fields).ok().json()


def number(value):
    return complex(float(value["re"]), float(value["im"]))


def test_the_orbit_of_one(server):
    answer = server.get("/v1/orbit", **ONE).ok().json()
    assert (answer["count"], answer["truncated"]) == (5, False)
    assert (number(answer["start"]), number(answer["c"])) == (0, 1)
    assert answer["steps"] == [
        {"n": n, "z": {"re": z, "im": "0"}, "let": {}}
        for n, z in enumerate(["1", "2", "5", "26", "677"], 1)
    ]


@pytest.mark.parametrize(("precision", "tolerance"), [("f32", 1e-5), ("f64", 1e-14)])
def test_each_step_shows_every_let_on_the_engine_asked_for(server, precision, tolerance):
    request = {**ONE, "re": "1.4", "im": "-0.9", "formula": PROGRAM, "precision": precision}
    answer = orbit(server, **request, engine="opencl")
    assert (answer["engine"], answer["steps_engine"]) == ("opencl:0", "opencl:0")
    on_cpu = orbit(server, **request, engine="single")
    assert (on_cpu["engine"], on_cpu["steps_engine"]) == ("single", "cpu")
    assert (on_cpu["count"], on_cpu["steps"]) == (answer["count"], answer["steps"])

    z, c = 0, number(answer["c"])
    assert c == pytest.approx(1.4 - 0.9j, rel=tolerance)
    for step in answer["steps"]:
        assert abs(z) <= 256
        assert number(step["let"]["w"]) == pytest.approx(z * z, rel=tolerance)
        assert float(step["let"]["size"]) == pytest.approx(abs(z * z), rel=tolerance)
        assert step["let"]["far"] is (abs(z * z) > 2)
        assert number(step["z"]) == pytest.approx(z**4 + c * 0.5j + step["n"] / 100, rel=tolerance)
        z = number(step["z"])
    assert abs(z) > 256
    assert len(answer["steps"]) == answer["count"] > 4


@pytest.mark.parametrize(
    "fields",
    [
        {"formula": "burning_ship"},
        {"formula": "let w = conj(z); w*w + c", "precision": "f64"},
        {"formula": "z^3 + c", "julia_re": "0.4", "julia_im": "0.1", "rotate": 30, "flip": True},
    ],
)
def test_steps_end_where_the_picture_says(server, fields):
    view = {"width": 5, "height": 4, "samples": 2, "span": "3", "iterations": 300, **fields}
    counts = struct.unpack("<80I", server.render(**view, format="iterations").body)
    for index, count in enumerate(counts):
        (py, sy), (px, sx) = (divmod(place, 2) for place in divmod(index, 10))
        answer = orbit(server, **view, px=px, py=py, sx=sx, sy=sy, engine="cpu")
        outside = [step["n"] for step in answer["steps"] if abs(number(step["z"])) > 256]
        assert (answer["count"], outside) == (count, [count] if count else [])


def test_a_nan_is_shown_and_escapes(server):
    answer = orbit(server, **ONE, formula="let r = 1/norm(z); let s = log(norm(z)); r + s")
    assert answer["count"] == 1
    assert answer["steps"][0]["let"] == {"r": "Infinity", "s": "-Infinity"}
    assert answer["steps"][0]["z"]["re"] == "NaN"


def test_a_deep_orbit_follows_the_exact_one(server):
    scene = SCENES["needle-tip"]
    px, py, count = max(scene["exact"], key=lambda sample: sample[2])
    request = {**scene["request"], "px": px, "py": py, "formula": "let w = z*z; w + c"}
    answer = orbit(server, **request)
    assert (answer["precision"], answer["count"], len(answer["steps"])) == ("deep", count, count)
    with gmpy2.local_context(precision=1000):
        z, c = 0, -2 + gmpy2.mpc(px - 127.5, 127.5 - py) * gmpy2.mpfr("1e-100") / 256
        for step in answer["steps"]:
            assert number(step["let"]["w"]) == pytest.approx(complex(z * z), rel=1e-4)
            z = z * z + c
            assert number(step["z"]) == pytest.approx(complex(z), rel=1e-4)


def test_the_count_goes_on_where_the_list_stops(server):
    def listed(formula, **fields):
        # Holding so many values to the schema would take seconds.
        request = {**ONE, "formula": formula, "iterations": 10**6, **fields}
        answer = receive(server.send("POST", "/v1/orbit", request)).ok().json()
        assert (answer["count"], answer["truncated"]) == (256 * 1024 + 1, True)
        return len(answer["steps"])

    assert listed("z + c/1024") == 1000
    assert listed("z + c/1024", max_steps=10000) == 10000
    lets = "".join(f"let a{k} = z + {k};" for k in range(49))
    assert listed(lets + "z + c/1024", max_steps=10000) == 2000


def test_an_endless_orbit_meets_the_time_limit(serve):
    server = serve("--max-seconds", 1)
    server.post("/v1/orbit", {**ENDLESS, "px": 0, "py": 0}).problem(504)
    assert orbit(server, **ONE)["count"] == 5


@pytest.mark.parametrize(
    ("fields", "status", "field"),
    [
        ({"px": 1}, 400, "px"),
        ({"py": -1}, 400, "py"),
        ({"py": None}, 400, "py"),
        ({"sx": 1}, 400, "sx"),
        ({"max_steps": 10001}, 400, "max_steps"),
        ({"pxx": 0}, 400, "pxx"),
        ({"formula": "z +"}, 400, "formula"),
        ({"engine": "opencl:9"}, 422, "engine"),
    ],
)
def test_bad_questions_name_their_field(server, fields, status, field):
    server.post("/v1/orbit", {**ONE, **fields}).problem(status, field)
