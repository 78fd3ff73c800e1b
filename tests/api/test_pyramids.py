"""Pyramids, as the programs that read each form find them."""

import base64
import contextlib
import io
import json
import os
import random
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest
from PIL import Image
from support import ASYNC, FRACTILE, ROOT, await_checkpoint, run, wait_until

NEWER_GDAL = ROOT / "build/tools/gdal/bin/gdal_translate"
# At zoom 3, many of its tiles lie wholly inside the set.
LOOK = {"re": "-0.3", "span": "1.5", "iterations": 60, "palette": "fire"}


def places(*zooms):
    return [f"{z}/{x}/{y}" for z in zooms for x in range(2**z) for y in range(2**z)]


def pixels(data):
    return Image.open(io.BytesIO(data)).convert("RGBA").tobytes()


def flags(fields):
    return [f"--{name}={value}" for name, value in fields.items()]


def make(output, **fields):
    result = run("pyramid", "--engine=cpu", *flags(fields), "-o", output)
    assert result.returncode == 0, result.stderr
    return output


def saved(path, answer):
    path.write_bytes(answer.ok().body)
    return path


def read_pmtiles(path, wanted):
    command = ["node", ROOT / "tests/api/read_pmtiles.js", path, *wanted]
    found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    tiles = {place: base64.b64decode(text) for place, text in found["tiles"].items()}
    return found["header"], found["metadata"], tiles


def assert_as_served(server, tiles, ending=".png", **fields):
    assert tiles
    for place, data in tiles.items():
        served = server.get(f"/v1/tiles/{place}{ending}", **fields).ok().body
        assert pixels(data) == pixels(served), place


def test_pmtiles_holds_every_tile_and_equal_ones_once(server, tmp_path):
    answer = server.post("/v1/pyramids", {**LOOK, "minzoom": 1, "maxzoom": 3, "label": "é'"})
    header, metadata, tiles = read_pmtiles(saved(tmp_path / "a", answer), places(0, 1, 2, 3, 4))
    assert list(tiles) == places(1, 2, 3)
    assert_as_served(server, tiles, **LOOK)

    distinct = set(tiles.values())
    assert len(distinct) < header["numTileEntries"] < header["numAddressedTiles"] == len(tiles)
    assert header["numTileContents"] == len(distinct)
    assert header["tileDataLength"] == sum(map(len, distinct))
    expected = {"specVersion": 3, "clustered": True, "tileType": 2, "tileCompression": 1}
    expected |= {"minZoom": 1, "maxZoom": 3, "centerZoom": 1, "minLon": -180, "maxLon": 180}
    assert {name: header[name] for name in expected} == expected
    assert header["maxLat"] == -header["minLat"] == pytest.approx(85.05113)

    assert metadata["name"] == "é'"
    again = saved(tmp_path / "b", server.post("/v1/pyramids", metadata["fractile"]))
    assert_as_served(server, read_pmtiles(again, places(1))[2], **LOOK)
    record = server.get("/v1/runs/" + answer.headers["Fractile-Run"]).json()
    assert (record["kind"], record["status"], record["progress"]) == ("pyramid", "done", 1)


def test_many_tiles_have_leaf_directories(server, tmp_path):
    fields = {"re": "400", "im": "3", "span": "100", "iterations": 1, "palette_period": 1}
    wanted = [*random.Random(1).sample(places(5, 6), 40), "5/0/0", "6/63/0"]
    header, _, tiles = read_pmtiles(
        make(tmp_path / "a.pmtiles", **fields, minzoom=5, maxzoom=6), wanted
    )
    assert header["leafDirectoryLength"] > 0 and header["numTileEntries"] > 4096
    assert list(tiles) == wanted
    assert_as_served(server, tiles, **fields)


@pytest.mark.parametrize(("format", "ending", "code"), [("jpeg", "jpg", 3), ("webp", "webp", 4)])
def test_other_formats_and_scales_at_depth(server, tmp_path, format, ending, code):
    fields = {"re": "0", "im": "1", "span": "1e-30"}
    path = make(tmp_path / "a.PMTiles", **fields, maxzoom=1, scale=2, format=format)
    header, metadata, tiles = read_pmtiles(path, places(0, 1))
    assert (header["tileType"], metadata["format"], len(tiles)) == (code, ending, 5)
    assert_as_served(server, tiles, f"@2x.{ending}", **fields)


@pytest.mark.parametrize("choice", ["archive", "format"])
def test_gdal_opens_mbtiles(server, tmp_path, choice):
    answer = server.post("/v1/pyramids", {**LOOK, "im": "0.1", "maxzoom": 3, choice: "mbtiles"})
    path = saved(tmp_path / "a.mbtiles", answer)
    subprocess.run(["gdal_translate", "-q", "-of", "PNG", path, tmp_path / "a.png"], check=True)
    whole = Image.open(tmp_path / "a.png").convert("RGBA")
    assert whole.size == (2048, 2048)
    for x, y in (0, 0), (1, 2), (7, 5):
        served = server.get(f"/v1/tiles/3/{x}/{y}.rgba", **LOOK, im="0.1").body
        assert whole.crop((256 * x, 256 * y, 256 * x + 256, 256 * y + 256)).tobytes() == served
    with contextlib.closing(sqlite3.connect(path)) as database:
        counts = (
            "SELECT count(*), count(DISTINCT tile_data), (SELECT count(*) FROM images) FROM tiles"
        )
        tiles, distinct, stored = database.execute(counts).fetchone()
    assert stored == distinct < tiles == 85


@pytest.mark.skipif(not NEWER_GDAL.exists(), reason="./dev fetches it where there is micromamba")
def test_gdal_reads_a_tile_of_pmtiles(server, tmp_path):
    source = f"/vsipmtiles/{make(tmp_path / 'a.pmtiles', **LOOK, maxzoom=2)}/2/0/1.png"
    subprocess.run([NEWER_GDAL, "-q", source, tmp_path / "a.png"], check=True)
    assert_as_served(server, {"2/0/1": (tmp_path / "a.png").read_bytes()}, **LOOK)


def test_a_folder_links_equal_tiles_and_can_be_written_again(server, tmp_path):
    folder = make(tmp_path / "map", **LOOK, minzoom=2, maxzoom=3)
    files = {place: folder / f"{place}.png" for place in places(2, 3)}
    assert set(folder.rglob("*.png")) == set(files.values())
    distinct = {file.read_bytes() for file in files.values()}
    assert len({file.stat().st_ino for file in files.values()}) == len(distinct) < len(files)

    (folder / "mine").write_text("kept")
    picture = tmp_path / "place.png"
    picture.write_bytes(server.render(re="-0.7", span="1", width=30, iterations=40).body)
    assert run("pyramid", picture, "--maxzoom=3", "--engine=cpu", "-o", folder).returncode == 0
    tiles = {place: file.read_bytes() for place, file in files.items()}
    assert_as_served(server, tiles, re="-0.7", span="1", iterations=40)
    assert (folder / "mine").read_text() == "kept"


@pytest.mark.parametrize(
    ("fields", "status", "field"),
    [
        ({"maxzoom": None}, 400, "maxzoom"),
        ({"minzoom": 3}, 400, "minzoom"),
        ({"maxzoom": 16}, 413, "maxzoom"),
        ({"maxzoom": 10}, 413, "maxzoom"),
        ({"format": "npy"}, 400, "format"),
        ({"archive": "zip"}, 400, "archive"),
        ({"archive": "pmtiles", "format": "mbtiles"}, 400, "format"),
        ({"folder": "here"}, 400, "folder"),
        ({"scale": 5}, 400, "scale"),
        ({"width": 100}, 400, "width"),
        ({"crop": "0,0,1,1"}, 400, "crop"),
        ({"palette_scale": "histogram"}, 400, "palette_scale"),
    ],
)
def test_refusals(server, fields, status, field):
    for headers in None, ASYNC:
        server.post("/v1/pyramids", {"maxzoom": 2, **fields}, headers).problem(status, field)


@pytest.mark.parametrize(("name", "words"), [("map", b"maxzoom"), ("map.pmtile", b".pmtiles")])
def test_a_refused_command_leaves_nothing(tmp_path, name, words):
    result = run("pyramid", "--engine=cpu", "-o", tmp_path / name)
    assert result.returncode == 2 and words in result.stderr
    assert not list(tmp_path.iterdir())


def test_an_archive_of_megabytes_is_sent_with_its_length_and_leaves_no_file(serve, tmp_path):
    server = serve()
    fields = {"re": "-0.745", "im": "0.11", "span": "0.01", "iterations": 300}
    answer = server.post("/v1/pyramids", fields, maxzoom=3).ok()
    assert int(answer.headers["Content-Length"]) == len(answer.body) > 2**21
    wanted = ["0/0/0", "3/7/7", "3/7/0"]
    made = make(tmp_path / "b.pmtiles", **fields, maxzoom=3)
    for path in saved(tmp_path / "a.pmtiles", answer), made:
        assert_as_served(server, read_pmtiles(path, wanted)[2], **fields)
    files = Path(f"/proc/{server.process.pid}/fd")
    wait_until(lambda: not any("results" in os.path.realpath(fd) for fd in files.iterdir()))


def test_a_files_format_is_not_that_of_the_tiles(tmp_path):
    (tmp_path / "place.json").write_text('{"re": "-0.7", "format": "json"}')
    made = run("pyramid", tmp_path / "place.json", "--maxzoom=0", "--engine=cpu", "-o", tmp_path)
    assert made.returncode == 0 and list(tmp_path.rglob("*.png"))


def test_the_commands_format_may_name_the_archive(tmp_path):
    assert make(tmp_path / "a", maxzoom=0, format="mbtiles").read_bytes().startswith(b"SQLite")
    refused = run("pyramid", "--engine=cpu", "--maxzoom=0", "--format=gif", "-o", tmp_path / "b")
    assert b"png, jpeg or webp" in refused.stderr


def test_a_small_queue_only_delays_it_and_warnings_are_passed_on(serve):
    fields = {"maxzoom": 2, "span": "1e-6", "precision": "f32", "iterations": 9}
    answer = serve("--max-queue", 1).post("/v1/pyramids", fields).ok()
    assert answer.headers.get_all("Fractile-Warning") == ["precision_exhausted"]


# Its tiles take a while, and the same ones come quickly with shortcuts.
STEADY = {"re": "-0.5", "span": "1", "iterations": 10000}


def test_a_job_keeps_its_whole_tiles_and_renders_damaged_ones_again(serve, server, tmp_path):
    first = serve("--threads", 1, directory=tmp_path)
    name = first.submit({**STEADY, "shortcuts": False, "maxzoom": 3}, "/v1/pyramids")
    spool = await_checkpoint(first.data_dir).with_name("tiles")
    wait_until(lambda: first.get(f"/v1/runs/{name}").json()["progress"] > 0.4)
    first.kill()
    spool.write_bytes(spool.read_bytes()[:-20] + bytes(20))

    second = serve(directory=tmp_path)
    _, _, tiles = read_pmtiles(saved(tmp_path / "a", second.result(name)), places(0, 1, 2, 3))
    assert len(tiles) == 85
    assert_as_served(server, tiles, **STEADY)
    unbroken = server.post("/v1/pyramids", {**STEADY, "maxzoom": 3}).headers["Fractile-Run"]
    steps = server.get(f"/v1/runs/{unbroken}").json()["iterations_total"]
    assert 0 < second.finish(name)["iterations_total"] < 0.8 * steps


def test_the_command_resumes(server, tmp_path):
    fields = {**STEADY, "shortcuts": "false", "minzoom": 2, "maxzoom": 2, "resume": "true"}
    command = [FRACTILE, "pyramid", "--engine=single", *flags(fields), "-o", tmp_path / "map"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as first:
        await_checkpoint(tmp_path)
        first.send_signal(signal.SIGINT)
    assert first.returncode != 0 and not (tmp_path / "map/index.html").exists()
    folder = make(tmp_path / "map", **fields)
    assert (folder / "index.html").exists() and not list(folder.glob("*.resume"))
    tiles = {place: (folder / f"{place}.png").read_bytes() for place in places(2)}
    assert_as_served(server, tiles, **STEADY)
