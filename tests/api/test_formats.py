"""Each format, as libraries that are not ours read it."""

import io
import json
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from support import ENDLESS, content, receive, run, wait_until

# Several strips, of which the last is no whole row of a JPEG's blocks.
VIEW = {"width": 1501, "height": 267, "iterations": 60}
SMALL = {"width": 61, "height": 37, "iterations": 60}


def opened(answer):
    return Image.open(io.BytesIO(answer.body))


def pixels(server, **fields):
    body = server.render(**fields, format="rgba").body
    return np.frombuffer(body, np.uint8).reshape(fields["height"], fields["width"], 4)


def sixteen_bits(png, channels):
    command = ["convert", "png:-", "-depth", "16", "-endian", "LSB", f"{channels}:-"]
    raw = subprocess.run(command, input=png, capture_output=True, check=True).stdout
    return np.frombuffer(raw, "<u2").reshape(-1, len(channels))


@pytest.mark.parametrize("quality", [None, 30, 100])
def test_a_jpeg_in_strips_is_what_libjpeg_makes_of_the_whole(server, quality):
    answer = server.render(**VIEW, format="jpeg", quality=quality)
    assert answer.headers["Content-Type"] == "image/jpeg"
    whole = io.BytesIO()
    picture = Image.fromarray(pixels(server, **VIEW)[..., :3])
    picture.save(whole, "JPEG", quality=quality or 85, subsampling=0)
    assert np.array_equal(opened(answer), Image.open(whole))
    assert server.render(**VIEW, format="jpg", quality=quality, stream=True).body == answer.body


@pytest.mark.parametrize("fields", [{"format": "png"}, {"format": "webp", "quality": 100}])
@pytest.mark.parametrize("compression", ["fast", "small"])
@pytest.mark.parametrize(("interior", "mode"), [(None, "RGB"), ("10203000", "RGBA")])
def test_lossless_formats_keep_every_pixel(server, fields, compression, interior, mode):
    view = {**VIEW, "samples": 2, "interior": interior}
    picture = opened(server.render(**view, **fields, compression=compression))
    assert picture.mode == mode
    assert np.array_equal(picture.convert("RGBA"), pixels(server, **view))


def test_a_lossy_webp_follows_its_quality_and_keeps_alpha(server):
    view = {**VIEW, "interior": "00000000"}
    exact = pixels(server, **view).astype(float)
    answers = [server.render(**view, format="webp", quality=quality) for quality in (10, 90)]
    assert answers[0].headers["Content-Type"] == "image/webp"
    coarse, fine = (np.asarray(opened(answer)) for answer in answers)
    assert np.array_equal(fine[..., 3], exact[..., 3])
    errors = [np.abs(got - exact)[exact[..., 3] > 0].mean() for got in (coarse, fine)]
    assert errors[1] < min(errors[0], 3)
    assert len(answers[0].body) < len(answers[1].body)


@pytest.mark.parametrize(("interior", "channels"), [(None, "rgb"), ("00000080", "rgba")])
def test_sixteen_bits_refine_eight(server, interior, channels):
    view = {**VIEW, "interior": interior}
    png = server.render(**view, bits=16).body
    subprocess.run(["pngcheck", "-q"], input=png, check=True)
    fine = sixteen_bits(png, channels)
    coarse = pixels(server, **view).reshape(-1, 4)[:, : len(channels)]
    assert np.abs(fine / 257 - coarse).max() < 2
    assert len(np.unique(fine[:, 0])) > 1000


def test_other_formats_have_eight_bits(server):
    for name in ("rgba", "jpeg", "webp"):
        bodies = (server.render(**SMALL, format=name, bits=bits).body for bits in (8, 16))
        assert len(set(bodies)) == 1
    server.post("/v1/render", {"bits": 12}).problem(400, "bits")


@pytest.mark.parametrize("name", ["png", "jpeg"])
def test_dpi(server, name):
    assert "dpi" not in opened(server.render(**SMALL, format=name)).info
    dpi = opened(server.render(**SMALL, format=name, dpi=300)).info["dpi"]
    assert dpi == pytest.approx((300, 300), abs=0.02)


@pytest.mark.parametrize("name", ["jpeg", "webp"])
def test_the_request_is_saved_as_xmp(server, name):
    view = {**SMALL, "color": "if n < 9 then rgb(1, 0, 0) else rgb(0, 0, 1)"}
    picture = opened(server.render(**view, format=name))
    packet = picture.info.get("xmp") or picture.app["APP1"].split(b"\0", 1)[1]
    saved = ElementTree.fromstring(packet).find(".//{urn:fractile:}request").text
    assert json.loads(saved) == json.loads(opened(server.render(**view)).info["fractile"])


def test_a_request_too_long_for_a_jpeg_is_left_out(server):
    picture = opened(server.render(**SMALL, re="0." + "1" * 70000, format="jpeg"))
    picture.load()
    assert "APP1" not in picture.app


@pytest.mark.parametrize(("name", "side"), [("jpeg", 65500), ("webp", 16383)])
def test_a_formats_largest_side(server, name, side):
    for field, other in (("width", "height"), ("height", "width")):
        past = {**ENDLESS, "format": name, field: side + 1, other: 2}
        assert str(side) in server.post("/v1/render", past).problem(413, field)
    cropped = {"width": 70000, "height": 9, "crop": f"0,0,{side},9", "iterations": 5}
    picture = opened(server.render(**cropped, format=name))
    assert np.asarray(picture).shape == (9, side, 3)


def test_a_long_webp_holds_up_nothing_and_can_be_cancelled(serve):
    server = serve("--threads", 1)
    slow = {"width": 3000, "height": 3000, "iterations": 20, "compression": "small"}
    client = server.send("POST", "/v1/render", {**slow, "format": "webp", "id": "slow"})
    wait_until(lambda: server.get("/v1/runs/slow").json().get("timing_ms", {}).get("encode"))
    server.render(**SMALL)
    assert server.delete("/v1/runs/slow").json()["status"] == "cancelled"
    receive(client).problem(409)


def test_npy(server):
    view = {**VIEW, "samples": 2, "crop": "3,5,1400,99"}
    answer = server.render(**view, format="npy")
    array = np.load(io.BytesIO(answer.body))
    assert array.dtype == np.dtype([("count", "<u8"), ("smooth", "<f8")])
    counts = np.frombuffer(server.render(**view, format="iterations").body, "<u4")
    assert np.array_equal(array["count"], counts.reshape(198, 2800))
    assert server.render(**view, format="npy", stream=True).body == answer.body


@pytest.mark.parametrize("engine", ["cpu", "opencl"])
def test_every_channel(server, engine):
    c = 0.4 + 0.5j
    z, derivative, count = 0, 0, 0
    while abs(z) <= 256:
        z, derivative, count = z * z + c, 2 * z * derivative + 1, count + 1
    view = {"re": "0.4", "im": "0.5", "span": "0.001", "width": 1, "height": 1, "engine": engine}
    answer = server.render(**view, format="npy", channels="Z, slope,distance,count")
    sample = np.load(io.BytesIO(answer.body))[0, 0]
    assert sample.dtype.names == ("z", "slope", "distance", "count")
    distance = abs(z) * np.log(abs(z)) / abs(derivative) / 0.001
    assert list(sample) == pytest.approx([z, np.angle(z / derivative), distance, count], rel=1e-3)
    server.post("/v1/render", {"format": "npy", "channels": "hue"}).problem(400, "channels")


@pytest.mark.parametrize(("ending", "kind"), [("jpg", "JPEG"), ("JPEG", "JPEG"), ("webp", "WEBP")])
def test_endings(server, tmp_path, ending, kind):
    path = f"/v1/tiles/1/0/0.{ending.lower()}"
    tiles = [server.get(path, quality=quality).ok() for quality in (85, 20)]
    assert (opened(tiles[0]).format, opened(tiles[0]).size) == (kind, (256, 256))
    assert tiles[0].headers["ETag"] != tiles[1].headers["ETag"]
    assert len(tiles[0].body) > len(tiles[1].body)
    output = tmp_path / f"out.{ending}"
    assert run("render", "--width", 8, "--engine", "cpu", "-o", output).returncode == 0
    assert Image.open(output).format == kind


def test_npy_tiles_differ_by_their_channels(server):
    for channel in ("count", "z"):
        tile = np.load(io.BytesIO(server.get("/v1/tiles/1/0/0.npy", channels=channel).ok().body))
        assert (tile.shape, tile.dtype.names) == ((256, 256), (channel,))


@pytest.mark.parametrize("engine", ["cpu", "opencl"])
def test_kept_samples_take_any_colours_and_format(server, engine):
    view = {**VIEW, "im": "0.01", "engine": engine}
    server.render(**view, reuse=True)
    for change in ({"palette": "fire"}, {"bits": 16}, {"format": "npy"}, {"format": "iterations"}):
        kept, fresh = (server.render(**view, **change, reuse=reuse) for reuse in (True, False))
        assert content(kept.body) == content(fresh.body)
        assert kept.headers["Fractile-Engine"] == fresh.headers["Fractile-Engine"]
        assert (
            "were kept" in server.get("/v1/runs/" + kept.headers["Fractile-Run"]).json()["reason"]
        )
