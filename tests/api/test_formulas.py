"""Programs as the fields of a render, and /v1/formulas/check."""

import struct
import subprocess
import time

import pytest
from support import SCENES

CHECK = "/v1/formulas/check"
SMALL = {"width": 48, "height": 32, "iterations": 80, "format": "rgba", "engine": "cpu"}
CUBIC = "let w = z*z; w*z + c"


def timing(response):
    parts = (part.strip().split(";dur=") for part in response.headers["Server-Timing"].split(","))
    return {name: float(ms) for name, ms in parts}


def test_the_first_gpu_program_is_one_picture_on_every_engine(server):
    request = SCENES["first-gpu-program"]["request"]
    pictures = {
        server.render(**request, format="rgba", engine=engine).body
        for engine in ["single", "cpu", "opencl", "all", "auto"]
    }
    assert len(pictures) == 1
    (picture,) = pictures
    for column, row, count in SCENES["first-gpu-program"]["exact"]:
        pixel = picture[4 * (row * request["width"] + column) :][:3]
        expected = [255 * min(1, (count or 200) / divisor) for divisor in (50, 100, 200)]
        assert list(pixel) == pytest.approx(expected, abs=0.501)


def test_a_build_is_timed_as_compile_and_holds_up_nothing(serve):
    server = serve(opencl=True)
    request = {**SMALL, "formula": CUBIC, "engine": "opencl"}
    first = server.render(**request)
    again = server.render(**request)
    on_cpu = server.render(**{**request, "formula": "z^3 + c", "engine": "auto"})
    assert first.body == again.body == on_cpu.body
    assert timing(first)["compile"] > 0
    assert timing(again)["compile"] == 0
    assert (
        timing(server.render(**{**request, "formula": "z^9 + c", "engine": "auto"}))["compile"] == 0
    )


@pytest.mark.parametrize(
    ("program", "builtin"),
    [
        ("c + Z*Z", "mandelbrot"),
        ("complex(abs(re(z)), abs(im(z)))^2 + c", "burning_ship"),
        ("conj(z*z) + c", "tricorn"),
    ],
)
def test_a_program_equal_to_a_built_in_zooms_deep(server, program, builtin):
    view = {**SMALL, "re": "-2", "im": "0", "span": "1e-100", "iterations": 2000}
    response = server.render(**view, formula=program)
    assert response.headers["Fractile-Precision"] == "deep"
    assert "Fractile-Warning" not in response.headers
    assert response.body == server.render(**view, formula=builtin).body
    assert (
        server.post(CHECK, {"formula": program, "build": False}).json()["formula"]["builtin"]
        == builtin
    )


@pytest.mark.parametrize(
    ("span", "precision", "warning"),
    [("1", "f32", None), ("1e-8", "f64", None), ("1e-30", "f64", "precision_exhausted")],
)
def test_programs_without_deep_zoom_stop_at_f64(server, span, precision, warning):
    headers = server.render(**SMALL, formula="z^3/(z + 2) + c", span=span).headers
    assert (headers["Fractile-Precision"], headers["Fractile-Warning"]) == (precision, warning)


def test_colour_programs_work_at_any_depth(server):
    view = {**SMALL, "re": "-2", "im": "0", "span": "1e-400", "iterations": 2000}
    counts = server.render(**{**view, "format": "iterations"}).body
    colour = (
        "let high = floor(n/256); rgb((n - 256high)/255, high/255, if escaped then -re(c)/4 else 0)"
    )
    pixels = server.render(**view, color=colour).body
    expected = [
        (count or 2000, 128 if count else 0) for (count,) in struct.iter_unpack("<I", counts)
    ]
    assert [(n, blue) for n, blue, _ in struct.iter_unpack("<HBB", pixels)] == expected
    assert len(set(expected)) > 3


@pytest.mark.parametrize(
    "view",
    [{}, {"re": "-1.7548776662466927600495", "im": "0", "span": "0.05", "precision": "deep"}],
)
def test_the_last_z_of_unescaped_samples_is_the_same_everywhere(server, view):
    request = {**SMALL, **view, "color": "hsv(arg(z)/2/pi + 0.5, 1, abs(z))"}
    pictures = {
        server.render(**{**request, "engine": engine}, shortcuts=shortcuts).body
        for engine in ["cpu", "opencl"]
        for shortcuts in [True, False]
    }
    assert len(pictures) == 1


def test_tiles_take_programs(server):
    fields = {"formula": CUBIC, "color": "rgb(n/9, smooth/20, im(c))", "iterations": 50}
    tile = server.get("/v1/tiles/1/1/0.rgba", **fields).ok()
    square = {"re": "1", "im": "1", "span": "2", "width": 256, "height": 256, "format": "rgba"}
    assert tile.body == server.render(**fields, **square).body


@pytest.mark.parametrize("formula", ["z^3+c", "z^3%20+%20c", "z^3+(c)", "z^3*1e+0", "z*z+2+c"])
@pytest.mark.parametrize("route", ["/v1/render?", "/v1/orbit?px=0&py=0&", "/v1/tiles/0/0/0.png?"])
def test_a_plus_lost_in_a_query_is_explained(server, route, formula):
    assert "%2B" in server.request("GET", f"{route}formula={formula}").problem(400, "formula")


def test_a_pasted_program_draws_what_a_typed_one_does(server):
    pasted = "\ufeff# cubic\r\nLET w\u00a0= Z\u00b2\r\nw \u00d7 z \u2212 0.25c\r\n"
    typed = "let w = z^2; w*z - 0.25*c"
    assert server.render(**SMALL, formula=pasted).body == server.render(**SMALL, formula=typed).body


def test_check_gives_types_code_and_the_build_time(server):
    formula = "let w = z*z; let half = 1/2; let far = abs(w) > 9; if far then w else w*w + c*half"
    answer = (
        server.post(CHECK, {"formula": formula, "color": "let k = rgb(n/50, 0, 0); k"}).ok().json()
    )
    assert answer["formula"]["types"] == {
        "z": "complex",
        "c": "complex",
        "n": "real",
        "w": "complex",
        "half": "real",
        "far": "boolean",
    }
    assert answer["color"]["types"]["escaped"] == "boolean"
    assert answer["color"]["types"]["k"] == "color"
    assert answer["formula"]["builtin"] is None
    assert "complex_square(z)" in answer["formula"]["opencl"]
    assert "real_divide(n, 50.0F)" in answer["color"]["opencl"]
    assert answer["engine"] == "opencl:0"
    assert answer["build_ms"] > 0


def test_check_works_without_a_device(serve):
    server = serve()
    answer = server.post(CHECK, {"formula": CUBIC}).ok().json()
    assert (answer["engine"], answer["build_ms"], answer["color"]) == (None, None, None)
    assert "complex_cube_add(z, c)" in answer["formula"]["opencl"]
    server.post(CHECK, {"formula": CUBIC, "engine": "opencl"}).problem(422, "engine")


@pytest.mark.parametrize("route", [CHECK, "/v1/render"])
@pytest.mark.parametrize(
    ("field", "text", "line", "column", "words"),
    [
        ("formula", "let w = z*z;\nw * + ;", 2, 7, "expected a number, a name or `(`"),
        ("formula", "mandlebrot", 1, 1, "`mandelbrot`"),
        ("formula", "z <script>", 1, 4, "unknown name `script`"),
        ("color", "rgb(n, n\u00b2, z)", 1, 1, "expected a real"),
    ],
)
def test_an_error_has_its_place(server, route, field, text, line, column, words):
    response = server.post(route, {field: text})
    assert words in response.problem(400, field)
    assert (response.json()["line"], response.json()["column"]) == (line, column)


@pytest.mark.parametrize(
    ("formula", "limit"),
    [
        ("z+" * 20000 + "c", "8192"),
        ("(" * 4000 + "z" + ")" * 4000, "64 deep"),
        ("+".join(f"z^(c+{k})" for k in range(40)), "4096 operations"),
    ],
    ids=["length", "nesting", "cost"],
)
def test_limits_refuse_without_building(server, formula, limit):
    assert limit in server.post(CHECK, {"formula": formula}).problem(413, "formula")


def test_the_costliest_program_keeps_to_the_time_limit(serve):
    server = serve("--max-seconds", 1)
    formula = "c/n + (" + "+".join(f"z^(c+{k})" for k in range(2, 21)) + ")/1e6"
    endless = {"re": "0.5", "span": "0.1", "iterations": 10**9, "formula": formula}
    start = time.monotonic()
    server.post("/v1/render", endless).problem(504)
    assert time.monotonic() - start < 10


def test_a_decimal_comma_locale_changes_nothing(server, serve, tmp_path):
    subprocess.run(
        ["localedef", "-i", "tr_TR", "-f", "UTF-8", tmp_path / "tr_TR.UTF-8"], check=True
    )
    turkish = serve(env={"LOCPATH": str(tmp_path), "LC_ALL": "tr_TR.UTF-8"})
    request = {"formula": "SIN(z)*0.1 + 1.5I*c", "build": False}
    assert turkish.post(CHECK, request).ok().body == server.post(CHECK, request).body


@pytest.mark.parametrize(
    ("fields", "blank"),
    [
        ({"formula": "c*sin(z)"}, True),
        ({"formula": "1/z + c"}, True),
        ({"formula": "c*sin(z)", "start": "c"}, False),
        ({"formula": "c*sin(z)", "julia_re": "1", "julia_im": "0.3"}, False),
        ({"formula": "if n < 40 then z^2 else z^3 + c"}, False),
    ],
    ids=str,
)
def test_a_formula_that_is_blank_from_zero_asks_for_a_start(server, fields, blank):
    view = {"width": 16, "height": 16, "span": "8", "iterations": 99, "engine": "cpu", **fields}
    answer = server.render(**view, format="iterations")
    assert (len(set(memoryview(answer.body).cast("I"))) == 1) == blank
    assert ("needs_start" in answer.headers.get("Fractile-Warning", "")) == blank
