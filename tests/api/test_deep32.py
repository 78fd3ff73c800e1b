"""precision=deep32, and the two ways in which auto comes to choose it."""

import pytest

SMALL = {"width": 32, "height": 24, "format": "rgba", "iterations": 300}
WIDE = {"re": "-0.5", "im": "0", "span": "3"}
MIDDLING = {"re": "0", "im": "1", "span": "1e-6"}
DEEP = {"re": "0", "im": "1", "span": "1e-60"}


def chosen(server, **fields):
    return server.render(**{**SMALL, **fields}).headers["Fractile-Precision"]


@pytest.mark.parametrize(
    ("view", "strict", "relaxed"),
    [(WIDE, "f32", "f32"), (MIDDLING, "f64", "f64"), (DEEP, "deep", "deep32")],
)
def test_relaxed_math_takes_it_in_place_of_deep(server, view, strict, relaxed):
    assert (chosen(server, **view), chosen(server, **view, math="relaxed")) == (strict, relaxed)


def test_a_server_may_prefer_it(server, serve):
    preferring = serve("--default-precision", "deep32")
    views = (WIDE, MIDDLING, DEEP, {**MIDDLING, "formula": "z^3 + sin(c)"})
    assert [chosen(preferring, **view) for view in views] == ["f32", "deep32", "deep32", "f64"]
    assert chosen(preferring, **DEEP, precision="deep") == "deep"
    assert chosen(preferring, re=0.1, im=0.9, span=1e-6) == "deep32"  # JSON reals are enough here
    named = server.render(**SMALL, **DEEP, precision="deep32")
    assert preferring.render(**SMALL, **DEEP).body == named.body

    ours, theirs = (each.get("/v1/tiles/12/2048/1024.png").ok() for each in (preferring, server))
    assert ours.headers["Fractile-Precision"] == "deep32"
    assert ours.headers["ETag"] != theirs.headers["ETag"]


def test_auto_leaves_it_for_a_picture_too_wide_for_24_bits(server):
    poster = {**DEEP, "width": 100000, "height": 100000, "crop": "0,0,8,8"}
    assert chosen(server, **poster, math="relaxed") == "deep"


def test_a_program_is_refused(server):
    answer = server.post("/v1/render", {**SMALL, "formula": "z^3 + c", "precision": "deep32"})
    assert "built-in" in answer.problem(400, "precision")
