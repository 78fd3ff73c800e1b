"""Files' colours, and palette files. Expected colours follow each program's own arithmetic."""

import io
import math

import numpy as np
import pytest
from location_samples import F3, KFR, holds, par
from support import run

SMALL = {"width": 32, "height": 24}
KFR_COLORS = "Colors: 255,0,0,0,128,64,10,20,30,\r\n"
KFR_STOPS = "0000ff,408000,1e140a"
MAP = "  0   0   0  black\r\n255 128  64\r\n\r\n 10\t20\t30\r\n"
MAP_STOPS = "000000,ff8040,0a141e"
UGR = """Dawn { ; by someone
gradient:
  title="a color=9 dawn" smooth=yes rotation=12 index=-100 color=255 index=0
  color=6555392 index=200 color=0 index=200 color=16777215
opacity:
  smooth=no index=7 opacity=255
}
Plain {
gradient:
  index=5 color=65280
}
"""
UGR_STOPS = "0:000764,0.5:000000,0.5:ffffff,0.75:ff0000"


def picture(server, request, **more):
    body = server.render(**{**request, **SMALL, **more}, format="rgba").body
    return np.frombuffer(body, np.uint8).reshape(-1, 4)[:, :3].astype(int)


def test_colours_are_read_only_when_asked_for(read):
    text = KFR + KFR_COLORS + "IterDiv: 0.25\nColorOffset: 256\nInteriorColor: 1,2,3\n"
    holds(read(text), palette=None, palette_period=None, interior=None)
    location = read(text, colors="file")
    holds(location, palette=KFR_STOPS, palette_period=256, palette_offset=0.25, interior="030201")
    holds(location, palette_scale="linear", color=None, shading=None)
    assert location["warnings"] == []


def test_stretched_colours_follow_the_counts_in_view(read):
    location = read(KFR + "ColorMethod: 4\nIterDiv: 0.5\n", colors="file")
    holds(location, palette_scale="histogram", palette_period=0.5, color=None)


@pytest.mark.parametrize(("angle", "light"), [(0, 180), (45, 135), (270, 270)])
def test_slopes_become_relief(read, angle, light):
    text = KFR + f"Slopes: 1\nSlopeAngle: {angle}\nSlopeRatio: 30\n"
    holds(read(text, colors="file"), shading="relief", light=light, shading_strength=0.3)


@pytest.mark.parametrize(
    ("settings", "table_index"),
    [
        ("ColorMethod: 0\nIterDiv: 0.0005", lambda count, _: count / 0.0005),
        ("ColorMethod: 0\nIterDiv: 0.01\nFlat: 1", lambda count, _: np.floor(count) / 0.01),
        ("ColorMethod: 1\nIterDiv: 0.001", lambda count, _: np.sqrt(count) / 0.001),
        ("ColorMethod: 2\nIterDiv: 0.001", lambda count, _: np.cbrt(count) / 0.001),
        ("ColorMethod: 3\nIterDiv: 0.0005", lambda count, _: np.log(count) / 0.0005),
        ("ColorMethod: 10\nIterDiv: 0.0001", lambda count, _: np.arctan(count) / 0.0001),
        (
            "ColorMethod: 7\nIterDiv: 0.01\nDifferences: 7",
            lambda _, distance: np.log(1 + 1024 / 640 / distance) / 0.01,
        ),
    ],
)
def test_kalles_fraktalers_methods(server, read, settings, table_index):
    greys = [round(127.5 - 127.5 * math.cos(i * math.tau / 64)) for i in range(64)]
    colors = "".join(f"{grey},{grey},{grey}," for grey in greys)
    text = f"Re: -0.5\nIm: 0\nZoom: 1.5\nIterations: 40\nColorOffset: 100\nColors: {colors}\n"
    request = read(text + settings + "\n", colors="file")["request"]
    data = server.render(**request, **SMALL, format="npy", channels="smooth,distance").body
    samples = np.load(io.BytesIO(data)).ravel()
    outside = samples["smooth"] > 0
    index = table_index(samples["smooth"][outside], samples["distance"][outside]) + 100
    expected = 127.5 - 127.5 * np.cos(index * math.tau / 1024)
    assert np.abs(picture(server, request)[outside, 0] - expected).max() < 4


# Black, then red falling to blue in 252 steps between, then green: 256 colours in all.
RAMP = "colors=000z00<252>00z0z0"


def ramp_color(index):
    step = index - 1
    parts = {0: (0, 0, 0), 255: (0, 63, 0)}.get(
        index, ((63 * (253 - step) + 126) // 253, 0, (63 * step + 126) // 253)
    )
    return [part * 4 + part // 16 for part in parts]


@pytest.mark.parametrize(
    ("settings", "index"),
    [
        ("", lambda count: (count - 1) % 255 + 1),
        ("logmap=old", lambda count: int(255 * math.log(count) / math.log(3000)) + 1),
    ],
)
def test_fractints_bands(server, read, settings, index):
    text = par(f"center-mag=-0.7445/0.1127/900 maxiter=3000 inside=255 {RAMP} {settings}")
    request = read(text, colors="file")["request"]
    counts = np.frombuffer(server.render(**request, **SMALL, format="iterations").body, "<u4")
    assert counts.max() > 300
    expected = [ramp_color(index(count - 1) if count else 255) for count in counts.tolist()]
    assert np.abs(picture(server, request) - expected).max() <= 1


def test_fractints_other_spellings(read, refusal):
    location = read(par("type=mandel colors=#010203<2>#0a0b0c"), colors="file")
    assert location["request"]["palette"].startswith("010203,040506,070809,0a0b0c,282828,")
    assert "sky.map" in read(par("type=mandel colors=@sky.map"), colors="file")["warnings"][0]
    for damaged in ("000z0", "<3>000", "000<300>zzz", "000" * 257):
        assert "colors" in refusal(par(f"type=mandel colors={damaged}"), colors="file")


@pytest.mark.parametrize(
    ("name", "text", "stops"),
    [("map", MAP, MAP_STOPS), ("ugr", UGR, UGR_STOPS), ("kfp", KFR_COLORS, KFR_STOPS)],
)
def test_a_palette_file_gives_its_stops(server, read, tmp_path, name, text, stops):
    location = read(text)
    assert (location["format"], location["request"]) == (name, {"palette": stops})

    path = tmp_path / f"colours.{name}"
    path.write_text(text)
    flags = ["--width", 32, "--height", 24, "--engine", "cpu", "--format", "rgba", "-o", "-"]
    drawn = run("render", "--palette", path, *flags).stdout
    assert drawn == server.render(**SMALL, palette=stops, format="rgba").body
    assert b"--palette" in run("render", path, *flags).stderr


def test_a_palette_is_chosen_from_among_others(read, refusal):
    assert read(UGR, entry="plain")["request"] == {"palette": "00ff00,00ff00"}
    assert read(KFR + KFR_COLORS, colors="only")["request"] == {"palette": KFR_STOPS}
    foreign = read(KFR + KFR_COLORS + "FractalType: 45\n", colors="file")
    assert foreign["request"] == {"palette": KFR_STOPS}
    assert "FractalType 45" in foreign["warnings"][0]
    assert "no palette" in refusal(F3, colors="only")


def test_damaged_palettes_are_refused(server, refusal):
    assert "line 5" in refusal(MAP + "1 2 300\n")
    assert "color=x" in refusal(UGR.replace("color=255", "color=x"))
    assert "Colors" in refusal("Colors: 1,2,3,4,5\n")
    assert "1024" in server.post("/v1/locations", "1 2 3\n" * 1025).problem(413)
