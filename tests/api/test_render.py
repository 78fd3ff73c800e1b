"""/v1/render: fields, formats and headers."""

import io
import json
import re
import subprocess

import numpy as np
import pytest
from PIL import Image
from support import SCENES, content

SMALL = {"width": 48, "height": 36, "iterations": 100}


def pixels(png):
    return Image.open(io.BytesIO(png)).convert("RGBA").tobytes()


def resolved(server, **fields):
    return server.render(**{**SMALL, **fields}, format="json").json()["request"]


@pytest.mark.parametrize("name", ["seahorse", "ship"])
def test_counts_are_the_exact_ones(server, name):
    request = SCENES[name]["request"]
    body = server.render(**request, format="iterations").body
    counts = np.frombuffer(body, "<u4").reshape(request["height"], request["width"])
    assert [[x, y, counts[y, x]] for x, y, _ in SCENES[name]["exact"]] == SCENES[name]["exact"]


def test_formats_agree(server):
    view = {**SMALL, "samples": 2}
    rgba = server.render(**view, format="rgba").body
    assert len(rgba) == 48 * 36 * 4
    assert pixels(server.render(**view).body) == rgba
    assert pixels(server.render(**view, compression="small").body) == rgba

    counts = np.frombuffer(server.render(**view, format="iterations").body, "<u4")
    assert counts.size == 96 * 72
    record = server.render(**view, format="json").json()
    assert record["iterations_total"] == np.where(counts == 0, 100, counts).sum()
    assert (record["status"], record["kind"]) == ("done", "render")


def test_every_engine_gives_the_same_bytes(server):
    answers = {
        e: server.render(**SMALL, format="rgba", engine=e) for e in ("single", "CPU", "opencl")
    }
    assert len({answer.body for answer in answers.values()}) == 1
    assert [a.headers["Fractile-Engine"] for a in answers.values()] == ["single", "cpu", "opencl:0"]


def test_headers_describe_the_picture(server):
    headers = server.render(**SMALL, crop="1,2,30,20", id="described").headers
    assert headers["Fractile-Run"] == "described"
    assert headers["Fractile-Size"] == "30x20"
    assert headers["Fractile-Iterations"] == "100"
    assert headers["Fractile-Precision"] == "f32"
    assert "Fractile-Warning" not in headers
    timing = dict(re.findall(r"(\w+);dur=([\d.]+)", headers["Server-Timing"]))
    assert list(timing) == ["queue", "compile", "compute", "transfer", "encode", "total"]
    assert 0 < float(timing["compute"]) <= float(timing["total"])


def test_a_coarse_precision_warns(server):
    answer = server.render(**SMALL, span="1e-9", precision="f32", format="json")
    assert answer.headers["Fractile-Warning"] == "precision_exhausted"
    assert answer.json()["warnings"] == ["precision_exhausted"]


def test_the_png_and_the_record_can_be_asked_for_again(server):
    view = {**SMALL, "re": "-0.75", "span_y": "0.3", "rotate": 0.1, "palette_offset": 1 / 3}
    png = server.render(**view, label="private").body
    text = json.loads(Image.open(io.BytesIO(png)).text["fractile"])
    assert text.pop("render_version") == server.get("/v1/devices").json()["render_version"]
    assert view.items() <= text.items()
    assert not {"label", "engine", "crop", "span"} & set(text)
    assert server.render(**text, format="rgba").body == pixels(png)
    assert server.render(**{**resolved(server, **view), "format": "rgba"}).body == pixels(png)


def test_the_body_beats_the_query(server):
    answer = server.post(
        "/v1/render", {"width": 8, "span_y": "1"}, width=9, height=7, span=2, format="json"
    )
    request = answer.ok().json()["request"]
    assert [request[k] for k in ("width", "height", "span", "span_y")] == [8, 7, None, "1"]


@pytest.mark.parametrize(
    ("field", "typed", "meant"),
    [
        ("iterations", 1e3, 1000),
        ("iterations", "1e3", 1000),
        ("width", "20.0", 20),
        ("re", -0.743643887, "-0.743643887"),
        ("span", 2, "2"),
        ("precision", "F64", "f64"),
        ("formula", "Burning_Ship", "burning_ship"),
        ("palette", " Fire\n", "fire"),
        ("threads", "all ", "all"),
        ("im", " 0.25\r\n", "0.25"),
        ("label", " kept ", " kept "),
        ("flip", "True", True),
        ("flip", 1, True),
        ("crop", "1, 2, 3, 4", "1,2,3,4"),
        ("color", "", None),
        ("samples", None, 1),
        ("threads", "All", "all"),
        ("label", 'zoë\r\n"<b>', 'zoë\r\n"<b>'),
    ],
)
def test_values_as_people_write_them(server, field, typed, meant):
    assert resolved(server, **{field: typed})[field] == meant


def test_bodies_as_people_send_them(server):
    text = json.dumps({**SMALL, "format": "rgba"}, indent=1)
    expected = server.render(**SMALL, format="rgba").body
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    for body in (text, "\ufeff" + text.replace("\n", "\r\n")):
        assert server.post("/v1/render", body, form).ok().body == expected
    assert server.post("/v1/render", "\n", **SMALL, format="rgba").ok().body == expected


def test_a_plus_in_a_query(server):
    path = "/v1/render?width=8&height=8&format=json&"
    request = server.get(path + "span=1e+0&re=+0.25&label=a+b%2Bc&flip").ok().json()["request"]
    assert (request["span"], request["label"], request["flip"]) == ("1e+0", "a b+c", True)
    for formula in ("z^3+c", "z^2+2+c", "z^2+(c)"):
        assert "%2B" in server.get(path + "formula=" + formula).problem(400, "formula")


@pytest.mark.parametrize(
    ("fields", "status", "field", "words"),
    [
        ({"widht": 1}, 400, "widht", '"width"'),
        ({"iter": 1}, 400, "iter", '"iterations"'),
        ({"colour": "n"}, 400, "colour", '"color"'),
        ({"zoom": 1e6}, 400, "zoom", '"span"'),
        ({"width": 0}, 400, "width", "from 1"),
        ({"width": -4}, 400, "width", "from 1"),
        ({"width": 1.5}, 400, "width", "whole number"),
        ({"width": True}, 400, "width", "true"),
        ({"width": [1]}, 400, "width", "one value"),
        ({"width": 1e30}, 413, "width", "524288"),
        ({"width": 500000, "height": 500000}, 413, "width", "pixels"),
        ({"width": 40000, "height": 40000}, 413, None, "stream=true"),
        ({"iterations": 1e10}, 413, "iterations", "2000000000"),
        ({"samples": 17}, 400, "samples", "16"),
        ({"re": "NaN"}, 400, "re", "decimal"),
        ({"re": ""}, 400, "re", "decimal"),
        ({"re": "0,5"}, 400, "re", "decimal point"),
        ({"rotate": "inf"}, 400, "rotate", "decimal"),
        ({"span": "0"}, 400, "span", "span"),
        ({"span": "1", "span_y": "1"}, 400, "span_y", "not both"),
        ({"escape_radius": 1}, 400, "escape_radius", "from 2"),
        ({"julia_re": "0"}, 400, "julia_im", "both"),
        ({"crop": "1,2,3"}, 400, "crop", "x,y,w,h"),
        ({"crop": "0,0,0,0"}, 400, "crop", "x,y,w,h"),
        ({"crop": "0,0,4000000000,4000000000"}, 400, "crop", "inside"),
        ({"format": "gif"}, 400, "format", "png, jpeg, webp, rgba, iterations, npy or json"),
        ({"flip": "maybe"}, 400, "flip", "true or false"),
        ({"engine": "abacus"}, 400, "engine", "cpu"),
        ({"engine": "opencl:9"}, 422, "engine", "opencl:9"),
        ({"id": "a/b"}, 400, "id", "letters"),
        ({"id": ".."}, 400, "id", "letters"),
        ({"label": "x" * 5000}, 413, "label", "4096"),
        ({"é" * 60: 1}, 400, None, "unknown"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_fields(server, fields, status, field, words):
    assert words in server.post("/v1/render", fields).problem(status, field)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('{"width": 8,}', "not valid JSON"),
        ('{"width": NaN}', "not valid JSON"),
        ("[1]", "object"),
        ('{"width": 8, "width": 9}', "duplicate"),
        ('{"span": 1e400}', "quotes"),
        ('{"span": 1e-400}', "quote"),
        ('{"span": 1e-320}', "quote"),
        ("width=8&height=8", "query"),
        ("view.json", "@FILE"),
        (b'{"label": "\xff"}', "not valid JSON"),
        ('{"width": 8}'.encode("utf-16"), "UTF-16"),
        ("[" * 100000, "depth"),
        ('{"label": "\\u0000"}', "cannot hold"),
        ('{"\\u0000": 1}', "cannot hold"),
        ('{"width": 8', "ends too soon"),
        ('{"width": 8}{}', "more follows"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_bodies(server, body, words):
    assert words in server.post("/v1/render", body).problem(400)


@pytest.mark.parametrize(
    ("query", "words"),
    [("width=8&width=9", "one value"), ("label=%ff", "UTF-8"), ("re=1%002", "%00")],
)
def test_bad_queries(server, query, words):
    assert words in server.get("/v1/render?" + query).problem(400)


def test_json_reals_are_refused_only_where_they_lose_digits(server):
    deep = {**SMALL, "re": "-2", "im": 0, "span": 1e-30}
    assert server.render(**deep).headers["Fractile-Precision"] == "deep"
    for fields in ({}, {"precision": "f64"}):
        answer = server.post("/v1/render", {**deep, "re": -1.99, **fields})
        assert "quote" in answer.problem(400, "re")
    server.render(**SMALL, re=-1.99, precision="deep")


def test_a_decimal_comma_locale_changes_nothing(server, serve, tmp_path):
    env = comma_locale(tmp_path)
    view = {**SMALL, "re": -0.75, "span": "0.5", "rotate": 1.5}
    answer = serve(env=env).render(**view)
    assert content(answer.body) == content(server.render(**view).body)
    assert re.match(r"queue;dur=\d+\.\d+,", answer.headers["Server-Timing"])


def comma_locale(directory):
    subprocess.run(
        ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", directory / "de_DE"], check=True
    )
    env = {"LOCPATH": str(directory), "LC_ALL": "de_DE"}
    assert subprocess.check_output(["/usr/bin/printf", "%.1f", "1"], env=env) == b"1,0"
    return env


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        *[(name, None) for name in ("period", "x", "bit_depth", "scale", "sun", "fps")],
        ("hieght", "height"),
        ("sapn", "span"),
        ("Re", "re"),
        ("pallete", "palette"),
        ("escapeRadius", "escape_radius"),
        ("julia", "julia_re"),
    ],
)
def test_a_name_is_offered_only_if_it_is_close(server, typed, offered):
    detail = server.post("/v1/render", {typed: 1}).problem(400, typed)
    assert detail.split('"')[3::2] == ([offered] if offered else [])
