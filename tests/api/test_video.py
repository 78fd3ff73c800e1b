"""Zoom videos, against their frames rendered one by one, and as ffprobe reads them."""

import json
import subprocess

import numpy as np
import pytest
from support import SCENES, run

SIZE = {"width": 160, "height": 90}
PLACE = {"re": "-0.743643887037151", "im": "0.131825904205330", "iterations": 2000, **SIZE}
DEEP = {name: SCENES["deep-28"]["request"][name] for name in ("re", "im", "iterations")} | SIZE


def frames_of(y4m):
    """As sRGB, by the matrix of BT.709."""
    head, body = y4m.split(b"\n", 1)
    tags = {tag[:1]: tag[1:] for tag in head.decode().split()[1:]}
    assert tags["C"] == "444"
    width, height = int(tags["W"]), int(tags["H"])
    framed = np.frombuffer(body, np.uint8).reshape(-1, len(b"FRAME\n") + 3 * width * height)
    planes = framed[:, len(b"FRAME\n") :].reshape(-1, 3, height, width).astype(float)
    luma, blue, red = (
        (planes[:, 0] - 16) / 219,
        (planes[:, 1] - 128) / 224,
        (planes[:, 2] - 128) / 224,
    )
    red, blue = luma + 1.5748 * red, luma + 1.8556 * blue
    return 255 * np.stack([red, (luma - 0.2126 * red - 0.0722 * blue) / 0.7152, blue], axis=-1)


def still(server, **fields):
    body = server.render(**fields, format="rgba").body
    return (
        np.frombuffer(body, np.uint8)
        .reshape(fields["height"], fields["width"], 4)[..., :3]
        .astype(float)
    )


def decibels(picture, truth):
    return 10 * np.log10(255**2 / max(np.mean((picture - truth) ** 2), 1e-9))


@pytest.mark.parametrize(
    ("view", "first", "last"),
    [
        ({**PLACE, "palette_scale": "distance"}, 3.5, 1e-3),
        ({**PLACE, "rotate": 30, "flip": True, "shading": "both", "width": 91}, 1e-4, 2e-3),
        ({**DEEP, "palette_scale": "distance"}, 1e-9, 1e-13),
        ({**DEEP, "palette_scale": "distance"}, 3.5, 1e-27),
    ],
)
def test_each_frame_is_as_near_the_truth_as_a_plain_one(server, view, first, last):
    zoom = {"from_span": str(first), "span": str(last), "seconds": 1, "fps": 12, "format": "y4m"}
    frames = frames_of(server.post("/v1/videos", {**view, **zoom}).ok().body)
    assert len(frames) == 12
    for k, frame in enumerate(frames):
        own = {**view, "span": str(first * (last / first) ** (k / 11))}
        truth = still(server, **own, samples=4)
        assert decibels(frame, truth) >= min(30, decibels(still(server, **own), truth)), k


def test_a_smooth_picture_has_no_seam_at_the_centre_or_between_levels(server):
    view = {
        "re": "2",
        "im": "1",
        "color": "rgb(re(c) - 1.5, im(c) - 0.5, 0.5)",
        **SIZE,
        "height": 91,
        "width": 161,
    }
    zoom = {"from_span": "0.9", "span": "0.1", "seconds": 1, "fps": 7, "format": "y4m"}
    for k, frame in enumerate(frames_of(server.post("/v1/videos", {**view, **zoom}).ok().body)):
        assert np.abs(frame - still(server, **view, span=str(0.9 / 9 ** (k / 6)))).max() < 3


def test_every_engine_gives_the_same_video(server):
    zoom = {
        **PLACE,
        "span": "0.5",
        "fps": 2,
        "format": "y4m",
        "shading": "relief",
        "precision": "f32",
        "iterations": 99,
    }
    videos = [
        server.post("/v1/videos", {**zoom, "engine": name}).ok().body
        for name in ("single", "opencl")
    ]
    assert len(frames_of(videos[0])) == round(2 * np.log2(7))
    assert videos[0] == videos[1]


@pytest.mark.parametrize(("ending", "codec"), [("mp4", "h264"), ("webm", "vp9")])
def test_a_compressed_video_is_tagged_and_keeps_its_colours(tmp_path, ending, codec):
    place, video = tmp_path / "place.json", tmp_path / f"zoom.{ending}"
    place.write_text(json.dumps({"re": "3", "span": "1", "palette": "20c040,20c040", **SIZE}))
    done = run("zoom", place, "--seconds", 2, "--fps", 5, "--engine", "cpu", "-o", video)
    assert done.returncode == 0, done.stderr
    command = ["ffprobe", "-of", "json", "-count_frames", "-show_streams", "-show_format", video]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    wanted = {
        "codec_name": codec,
        "nb_read_frames": "10",
        "color_space": "bt709",
        "color_range": "tv",
    }
    assert {name: found["streams"][0][name] for name in wanted} == wanted
    assert float(found["format"]["duration"]) == pytest.approx(2)
    command = ["ffmpeg", "-i", video, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    pixels = np.frombuffer(
        subprocess.run(command, capture_output=True, check=True).stdout, np.uint8
    )
    assert np.abs(np.median(pixels.reshape(-1, 3), axis=0) - (0x20, 0xC0, 0x40)).max() <= 3


def test_without_ffmpeg_only_y4m_is_offered(serve):
    server = serve(env={"PATH": "/nowhere"})
    assert "ffmpeg" in server.post("/v1/videos", {**PLACE, "span": "1"}).problem(422, "format")
    server.post("/v1/videos", {**PLACE, "span": "3", "format": "y4m"}).ok()


def test_ffmpegs_failure_is_told_in_its_words(serve, tmp_path):
    (tmp_path / "ffmpeg").write_text("#!/bin/sh\necho 'Unknown encoder' >&2\nexit 1\n")
    (tmp_path / "ffmpeg").chmod(0o755)
    server = serve(env={"PATH": str(tmp_path)})
    assert "Unknown encoder" in server.post("/v1/videos", {**PLACE, "span": "1"}).problem(500)


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"seconds": 1e5, "width": 1920, "height": 1080}, 413, "--max-samples"),
        ({"seconds": 1e8}, 413, "frames"),
        ({"width": 161}, 400, "even"),
        ({"format": "png"}, 400, "mp4, webm or y4m"),
        ({"from_span": "0"}, 400, "from_span"),
        ({"seconds": 0.01}, 400, "one frame"),
    ],
)
def test_a_video_that_cannot_be_made_is_refused_by_its_cause(server, fields, status, cause):
    assert cause in server.post("/v1/videos", {**PLACE, "span": "1e-9", **fields}).problem(status)


def test_an_odd_crop_is_blamed_and_not_the_size(server):
    server.post("/v1/videos", {**PLACE, "span": "1e-9", "crop": "1,1,5,4"}).problem(400, "crop")


def test_a_zoom_outwards_is_held_to_the_limits_at_its_start(serve):
    server = serve("--max-digits", 50)
    out = {"width": 16, "height": 16, "seconds": 0.1, "format": "y4m", "re": "0", "im": "1"}
    server.post("/v1/videos", {**out, "from_span": "1e-40"}).ok()
    server.post("/v1/videos", {**out, "from_span": "1e-60"}).problem(413, "from_span")
    server.post("/v1/videos", {**out, "from_span": "1e-40", "re": 0.1}).problem(400, "re")


def test_a_zoom_outwards_has_the_limit_of_its_first_frame(server):
    zoom = {"from_span": "1e-9", "span": "1", "seconds": 1, "fps": 2, "format": "y4m"}
    view = {"re": "-0.75", "im": "0.0001", "width": 16, "height": 16, "engine": "cpu"}
    answer = server.post("/v1/videos", view | zoom).ok()
    # An orbit from -0.75 + ti takes about pi / t steps to escape.
    assert int(answer.headers["Fractile-Iterations"]) > np.pi / 0.0001
    assert frames_of(answer.body)[0].max(axis=-1).min() > 10
