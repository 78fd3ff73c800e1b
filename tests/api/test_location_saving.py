"""Views saved as .kfr and .f3.toml."""

import io
import tomllib

import numpy as np
import pytest
from PIL import Image
from support import run

NAMES = ["view.kfr", "view.f3.toml"]
VIEW = {"re": "-0.6", "im": "0.35", "span": "1.7", "width": 40, "height": 24, "iterations": 40}


@pytest.fixture
def save(server):
    return lambda name, **fields: server.post(f"/v1/locations/{name}", {**VIEW, **fields})


def counts(server, request):
    return np.frombuffer(server.render(**request, format="iterations").body, "<u4")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "fields",
    [
        {"rotate": 33.3, "flip": True, "escape_radius": 7},
        {"rotate": -100, "transform": "1.5,0.4,-0.1,0.7"},
        {"rotate": 10, "flip": True, "transform": "0.2,1,2,0.3"},
        {"formula": "burning_ship"},
        {"formula": "c + z*z*z*z*z*z*z*z*z*z*z"},
        {"formula": "conj(z)^3 + c"},
        {"formula": "c - z^2"},
        {"formula": "let w = z^3; complex(re(w), -abs(im(w))) + c"},
        {"formula": "if n - 3*floor(n/3) == 0 then burning_ship else z^3 + c"},
    ],
    ids=str,
)
def test_the_other_programs_keys_give_the_same_counts(server, read, save, name, fields):
    lines = save(name, **fields).ok().body.decode().splitlines(keepends=True)
    request = read("".join(line for line in lines if "ractile" not in line))["request"]
    again = counts(server, {**request, "width": 40, "height": 24})
    assert np.mean(again == counts(server, {**VIEW, **fields})) > 0.995


@pytest.mark.parametrize("name", NAMES)
def test_a_saved_view_draws_the_same_picture(server, read, save, tmp_path, name):
    fields = {"rotate": 12.5, "samples": 2, "color": "rgb(n/9, 0, 1) # it's ; odd"}
    answer = save(name, **fields).ok()
    assert answer.headers["Content-Disposition"] == f'attachment; filename="{name}"'
    expected = server.render(**VIEW, **fields, format="rgba").body
    for colors in ("default", "file"):
        location = read(answer.body, colors=colors)
        assert location["warnings"] == []
        assert server.render(**location["request"], format="rgba").body == expected

    flags = [f"--{key}={value}" for key, value in {**VIEW, **fields}.items()]
    assert run("render", *flags, "-o", tmp_path / name).returncode == 0
    assert (tmp_path / name).read_bytes() == answer.body
    png = run("render", tmp_path / name, "--engine", "cpu", "-o", "-").stdout
    assert Image.open(io.BytesIO(png)).convert("RGBA").tobytes() == expected


@pytest.mark.parametrize("name", NAMES)
def test_a_deep_view_keeps_every_digit(server, read, name):
    deep = {"re": "-1." + "37" * 600, "im": "1.25e-900", "span_y": "3.7e-1100", "iterations": 9}
    request = read(server.get(f"/v1/locations/{name}", **deep).ok().body)["request"]
    assert deep.items() <= request.items()


@pytest.mark.parametrize("name", NAMES)
def test_an_automatic_limit_stays_so(read, save, name):
    assert read(save(name, iterations="auto").ok().body)["request"]["iterations"] == "auto"


def test_a_file_is_what_its_program_expects(save):
    """Fraktaler 3 passes over a whole number where it wants a real."""
    toml = tomllib.loads(save("a.f3.toml", rotate=30, formula="tricorn").ok().body.decode())
    assert toml["location"] == {"real": "-0.6", "imag": "0.35", "zoom": toml["location"]["zoom"]}
    assert float(toml["location"]["zoom"]) == pytest.approx(4 / (1.7 * 24 / 40))
    assert repr(toml["transform"]["rotate"]) == "30.0"
    assert toml["formula"] == [{"neg_y": True, "power": 2}]

    text = save("a.kfr", formula="tricorn", palette="f00,00f", palette_period=256).ok().body
    kfr = dict(line.split(": ", 1) for line in text.decode().splitlines())
    assert (kfr["FractalType"], kfr["IterDiv"], kfr["Colors"][:8]) == ("4", "0.25", "0,0,255,")


@pytest.mark.parametrize("name", NAMES)
def test_what_a_format_cannot_hold_is_refused(save, name):
    save(name, julia_re="0.1", julia_im="0.6").problem(400, "julia_re")
    for formula in ("sin(z) + c", "z^2 + 2*c", "if n < 500 then z^2 + c else z^3 + c"):
        assert "PNG" in save(name, formula=formula).problem(400, "formula")
    assert ".kfr" in save("view.par").problem(404)


def test_an_automatic_limit_is_saved_as_what_the_view_needs(save):
    view = {"re": "-0.75", "im": "0.0001", "span": "1e-9", "iterations": "auto"}
    saved = tomllib.loads(save("view.f3.toml", **view).ok().body.decode())
    # An orbit from -0.75 + ti takes about pi / t steps to escape.
    assert saved["bailout"]["iterations"] > np.pi / 0.0001
