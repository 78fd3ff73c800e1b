"""Videos and commands that go on after an interruption."""

import json
import random
import signal
import subprocess
import time

import numpy as np
import pytest
from PIL import Image
from support import FRACTILE, SLOW, TIMEOUT, await_checkpoint, run, wait_until

ZOOM = {"re": "-0.743643887037151", "im": "0.131825904205330", "span": "1e-7", "iterations": 600}
ZOOM |= {"width": 64, "height": 36, "seconds": 25, "fps": 29.97, "engine": "cpu", "threads": 1}
ZOOM |= {"samples": 4}  # so that it lasts long enough to be interrupted


def flags(fields):
    return [f"--{name}={value}" for name, value in fields.items()]


def interrupt(directory, number, *arguments):
    """Ends a command at its next checkpoint. Gives that, and what the command said."""
    with subprocess.Popen([FRACTILE, *arguments], stderr=subprocess.PIPE, text=True) as process:
        try:
            checkpoint = await_checkpoint(directory)
        finally:
            process.send_signal(number)
        return checkpoint, process.communicate(timeout=TIMEOUT)[1]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT], ids=lambda each: each.name)
def test_render_goes_on_from_its_finished_rows(server, tmp_path, number):
    output = tmp_path / "poster.rgba"
    command = ["render", *flags(SLOW), "--resume", "-o", output]
    checkpoint, said = interrupt(tmp_path, number, *command)
    assert ("same command" in said) == (number == signal.SIGINT)
    assert [path.name for path in tmp_path.iterdir()] == ["poster.rgba.resume"]
    with checkpoint.with_name("output").open("r+b") as partial:
        partial.write(b"mark")
    done = run(*command, "--threads", 2)
    assert done.returncode == 0, done.stderr
    assert output.read_bytes() == b"mark" + server.render(**SLOW, format="rgba").body[4:]
    assert list(tmp_path.iterdir()) == [output]


def test_another_request_neither_uses_the_progress_nor_loses_it(server, tmp_path):
    output = tmp_path / ("n" * 248 + ".png")
    command = ["render", *flags(SLOW), "--resume", "-o", output]
    checkpoint, _ = interrupt(tmp_path, signal.SIGKILL, *command)
    assert run(*command, "--engine", "gpu", "--label", "a slip").returncode == 1
    assert list(checkpoint.parents[1].iterdir()) == [checkpoint.parent]
    assert run(*command, "--palette", "fire").returncode == 0
    wanted = server.render(**SLOW, palette="fire", format="rgba").body
    assert Image.open(output).convert("RGBA").tobytes() == wanted
    assert list(tmp_path.iterdir()) == [output]


def test_resume_needs_a_file_of_its_own(tmp_path):
    for name in "-", "/dev/null":
        refused = run("render", "--resume", "-o", name)
        assert (refused.returncode, b"ordinary file" in refused.stderr) == (2, True)
    command = [
        "render",
        *flags({**SLOW, "iterations": 10**9}),
        "--resume",
        "-o",
        tmp_path / "a.png",
    ]
    with subprocess.Popen([FRACTILE, *command]) as first:
        try:
            wait_until(lambda: list(tmp_path.rglob("output")))
            assert b"another process" in run(*command).stderr
        finally:
            first.terminate()


def decoded(path):
    command = ["ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-pix_fmt", "gray", "-"]
    done = subprocess.run(command, capture_output=True, check=True)
    assert not done.stderr
    return np.frombuffer(done.stdout, np.uint8).reshape(-1, ZOOM["height"], ZOOM["width"])


@pytest.fixture(scope="module")
def frames(server):
    return server.post("/v1/videos", {**ZOOM, "format": "y4m"}).ok().body


def test_a_video_job_survives_being_killed_at_random(serve, tmp_path, frames):
    chance = random.Random(1)
    server = serve(directory=tmp_path)
    name = server.submit({**ZOOM, "format": "y4m"}, "/v1/videos")
    checkpoint = await_checkpoint(tmp_path)
    for _ in range(3):
        time.sleep(chance.uniform(0, 0.25))
        server.kill()
        for strip in checkpoint.parent.glob("level-*"):  # as a power cut may leave them
            rows = strip.read_bytes()
            strip.write_bytes(rows[: chance.randint(0, len(rows))] + bytes(chance.randrange(5000)))
        server = serve(directory=tmp_path)
    assert server.result(name).body == frames


@pytest.mark.parametrize("ending", ["mp4", "webm"])
def test_a_compressed_video_is_joined_from_segments(tmp_path, frames, ending):
    output = tmp_path / f"it's a #1?.{ending}"
    command = ["zoom", *flags(ZOOM), "--resume", "-o", output]
    interrupt(tmp_path, signal.SIGKILL, *command)
    done = run(*command)
    assert done.returncode == 0, done.stderr
    assert list(tmp_path.iterdir()) == [output]

    probe = ["ffprobe", "-of", "json", "-show_entries", "frame=pts_time:stream", output]
    found = json.loads(subprocess.run(probe, capture_output=True, check=True).stdout)
    times = [float(frame["pts_time"]) for frame in found["frames"]]
    assert times == pytest.approx([k / ZOOM["fps"] for k in range(749)], abs=0.002)
    assert found["streams"][0]["color_space"] == "bt709"
    (tmp_path / "frames.y4m").write_bytes(frames)
    errors = (decoded(output).astype(float) - decoded(tmp_path / "frames.y4m")) ** 2
    assert errors.mean(axis=(1, 2)).max() < 255**2 / 10**2.5  # every frame within 25 dB
