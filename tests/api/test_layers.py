"""Layers, and their descriptions in the programs that open them."""

import io
import json
import re
import shlex
import signal
import subprocess
from xml.etree import ElementTree

import numpy
import pytest
from owslib.wmts import WebMapTileService
from PIL import Image
from support import ROOT, Server, run, wait_until

SHIP = {"formula": "burning_ship", "flip": True, "iterations": 200}
TITLE = 'Ships & <boats>, "é"\x07'
LAYERS = {
    "set": {},
    "ship": {**SHIP, "minzoom": 2, "maxzoom": 5, "title": TITLE},
    "small_files": {"palette": "fire", "format": "webp", "quality": 100, "maxzoom": 2},
    "deep": {"iterations": 20, "maxzoom": 100, "format": "npy"},
}


def saved(folder, layers):
    path = folder / "layers.json"
    path.write_bytes(layers if isinstance(layers, bytes) else json.dumps(layers).encode())
    return path


def pixels(data):
    return Image.open(io.BytesIO(data)).convert("RGBA").tobytes()


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layers")
    running = Server(folder, "--no-opencl", "--layers", saved(folder, LAYERS))
    yield running
    running.stop()


def follow(server, url, **places):
    assert url.startswith(server.url + "/v1/")
    return server.get(url.format(**places).removeprefix(server.url)).ok()


def test_the_list_leads_to_every_description(maps, server):
    listed = maps.get("/v1/layers").ok().json()
    assert [layer["name"] for layer in listed["layers"]] == list(LAYERS)
    assert [layer["title"] for layer in listed["layers"]][:2] == ["set", TITLE]
    follow(maps, listed["wmts"])
    for layer in listed["layers"]:
        described = follow(maps, layer["tilejson"]).json()
        assert (described["tiles"], described["name"]) == ([layer["tiles"]], layer["title"])
        assert described["maxzoom"] == min(layer["maxzoom"], 30)
        follow(maps, layer["tiles"], z=layer["maxzoom"], x=0, y=0)
        follow(maps, layer["dzi"])
    assert server.get("/v1/layers").ok().json()["layers"] == []


@pytest.mark.parametrize("tail", ["3/3/2.rgba", "2/1/1@3x.iterations", "5/14/9.npy", "2/1/1.jpg"])
def test_a_layer_s_tile_is_the_tile_of_its_fields(maps, tail):
    named, spelt = maps.get(f"/v1/layers/ship/{tail}").ok(), maps.get(f"/v1/tiles/{tail}", **SHIP)
    assert (named.body, named.headers["ETag"]) == (spelt.body, spelt.headers["ETag"])
    for _ in range(2):
        assert maps.get(f"/v1/layers/ship/{tail}").headers["Cache-Control"] == "public, max-age=300"


def test_tilejson_may_choose_within_the_layer(maps):
    path = "/v1/layers/ship/tiles.json"
    described = maps.get(path, scale=2, format="jpeg", maxzoom=4).ok().json()
    assert described["tiles"] == [maps.url + "/v1/layers/ship/{z}/{x}/{y}@2x.jpg"]
    assert (described["minzoom"], described["maxzoom"]) == (2, 4)
    maps.get(path, maxzoom=6).problem(400, "maxzoom")
    maps.get(path, format="gif").problem(400, "format")


def test_a_query_cannot_change_a_layer(maps):
    path = "/v1/layers/ship/2/0/0.png"
    assert "fixed" in maps.get(path, iterations=10**9).problem(400, "iterations")
    maps.post(path, {"iterations": 5}).problem(405)
    answer = maps.get(path, scale=2, key="mine").ok()
    assert answer.headers["Fractile-Size"] == "512x512"
    assert "key" in answer.headers["Fractile-Warning"]


@pytest.mark.parametrize(
    "tail",
    [
        *("", "ship", "ship/", "none/0/0/0.png", "none.dzi", ".dzi", "ship/1/0/0.png"),
        *("ship/6/0/0.png", "ship/2/4/0.png", "ship/2/0.png", "set/31/0/0.png"),
        *("ship_files/14/0_0.png", "ship_files/3/1_0.png", "ship_files/9/0.png"),
        *("ship_files/x/0_0.png", "ship_files/9/0_2.png", "ship_files/tiles.json"),
    ],
)
def test_what_is_not_there(maps, tail):
    maps.get("/v1/layers/" + tail).problem(404)


def test_each_level_of_a_deep_zoom_image_is_the_whole_picture(maps):
    image = ElementTree.fromstring(maps.get("/v1/layers/small_files.dzi").ok().body)
    assert image.tag == "{http://schemas.microsoft.com/deepzoom/2008}Image"
    assert image.attrib == {"TileSize": "256", "Overlap": "0", "Format": "webp"}
    assert image[0].attrib == {"Width": "1024", "Height": "1024"}
    for level in range(11):
        side = 2**level
        whole = Image.new("RGBA", (side, side))
        for x, y in numpy.ndindex(max(side // 256, 1), max(side // 256, 1)):
            tile = maps.get(f"/v1/layers/small_files_files/{level}/{x}_{y}.webp").ok()
            assert tile.headers["Fractile-Size"] == "{0}x{0}".format(min(side, 256))
            whole.paste(Image.open(io.BytesIO(tile.body)), (256 * x, 256 * y))
        square = {"re": "0", "span": "4", "width": side, "height": side, "palette": "fire"}
        expected = numpy.frombuffer(maps.render(**square, format="rgba").body, "u1")
        # Each tile has an iteration limit of its own.
        assert (numpy.asarray(whole).ravel() != expected).mean() <= (0.01 if level > 8 else 0)
    maps.get("/v1/layers/ship_files/0/0_0.png").ok()


def test_owslib_opens_the_layers(maps):
    service = WebMapTileService(maps.url + "/v1/wmts")
    assert list(service.contents) == list(LAYERS)
    assert service["ship"].title == TITLE[:-1]
    assert [service[name].formats for name in ("small_files", "deep")] == [
        ["image/webp"],
        ["image/png"],
    ]
    (name,) = service["ship"].tilematrixsetlinks
    matrices = service.tilematrixsets[name].tilematrix
    assert list(matrices) == ["2", "3", "4", "5"]
    # WMTS counts a pixel as 0.28 mm, and the equator has a radius of 6,378,137 m.
    metres = matrices["3"].scaledenominator * 0.00028 * 256 * matrices["3"].matrixwidth
    assert metres == pytest.approx(2 * numpy.pi * 6378137, rel=1e-12)
    tile = service.gettile(layer="ship", tilematrix="3", row=2, column=3).read()
    assert pixels(tile) == maps.get("/v1/tiles/3/3/2.rgba", **SHIP).body
    maps.get("/v1/wmts", REQUEST="GetTile").problem(400)


@pytest.mark.parametrize(("layer", "fields"), [("ship", SHIP), ("set", {})])
def test_gdal_opens_a_layer(maps, tmp_path, layer, fields):
    quarter = 2 * numpy.pi * 6378137 / 4
    source = f"WMTS:{maps.url}/v1/wmts/1.0.0/WMTSCapabilities.xml,layer={layer}"
    command = f"""gdal_translate --config GDAL_ENABLE_WMS_CACHE NO -of PNG -outsize 256 256
        -projwin {-quarter} {quarter} 0 0 {source} tile.png"""
    subprocess.run(command.split(), cwd=tmp_path, check=True)
    expected = maps.get("/v1/tiles/2/1/1.rgba", **fields).body
    assert pixels((tmp_path / "tile.png").read_bytes()) == expected


GOOD = '{\n "good": {"title": "a:{\\"",\n "samples": 2},\n'


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (GOOD + '"b": {"span": "1",\n\n"pallete": "fire"}}', 6, 'nearest name is "palette"'),
        (GOOD + '"b": {\n"palette":\n"none-such"}}', 5, "palette"),
        (GOOD + '"b": {\n"formula": "z^2 +"}}', 5, "of the program"),
        (GOOD + '"b": {"maxzoom": 3,\n"minzoom": 4}}', 5, "minzoom"),
        (GOOD + '"b": {"re": -1.5e-1,\n"samples": 1.5}}', 5, "whole number"),
        (GOOD + '"b": {\n"width": 512}}', 5, "leave it out"),
        (GOOD + '"b": {\n"format": "json"}}', 5, "a tile's format"),
        (GOOD + '"b": {\n"engine": "gpu"}}', 5, "OpenCL"),
        (GOOD + '"b": {\n"title": 5}}', 5, "title"),
        (GOOD + '"b": {\n"palette_scale": "histogram"}}', 5, "each tile"),
        (GOOD + '\n"a b": {}}', 5, "a name must"),
        (GOOD + '"span": "1"}', 4, "an object with a name"),
        (GOOD + '"good": {}}', 4, "duplicate"),
        (GOOD + '"b": {},\n}', 5, "not valid JSON"),
        ("", 1, "not valid JSON"),
    ],
)
def test_a_mistake_stops_the_start_and_has_its_line(tmp_path, text, line, words):
    path = saved(tmp_path, b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    result = run("serve", "--port", 0, "--no-history", "--no-opencl", "--layers", path)
    message = result.stderr.decode().splitlines()[-1]
    assert (result.returncode, result.stdout) == (2, b"")
    assert f"layers.json, line {line}:" in message and words in message and "curl" not in message


def test_a_number_without_quotes_keeps_all_its_digits(serve, tmp_path):
    place = {"re": "-0.74364388703715870475219150611477", "im": "1.3182590420531197049E-1"}
    place |= {"span": "1e-18", "iterations": "2.0e4"}
    members = ", ".join(f'"{name}": {value}' for name, value in place.items())
    text = '{"a": {"title": "1.5 \\" 2.5", "flip": false, "maxzoom": 40.0, ' + members + "}}"
    server = serve("--layers", saved(tmp_path, text.encode()))
    assert server.get("/v1/layers").json()["layers"][0]["title"] == '1.5 " 2.5'
    tile = server.get("/v1/layers/a_files/3/0_0.rgba").ok().body
    assert tile == server.render(**place, width=8, height=8, format="rgba").body
    assert len(set(tile)) > 2


def test_sighup_reloads_unless_there_is_a_mistake(serve, tmp_path):
    server = serve("--layers", saved(tmp_path, {"a": {}, "b": {}}))

    def reload(layers, logged):
        saved(tmp_path, layers)
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: logged in server.log())

    def tile(name, headers=None):
        return server.get(f"/v1/layers/{name}/0/0/0.rgba", headers)

    old = [tile("a").ok() for _ in range(3)][-1]
    kept = {"If-None-Match": old.headers["ETag"]}
    reload({"a": {"palette": "fire"}, "c": {"title": "new"}, "d": {}}, "3 layers")
    assert tile("a").ok().body == tile("a", kept).ok().body != old.body
    assert [tile(name, kept).status for name in "bc"] == [404, 304]

    reload(b'{"a": {},\n"b": {"iterations": -1}}', "line 2")
    assert tile("a").ok().body == server.get("/v1/tiles/0/0/0.rgba", palette="fire").body


def test_the_units_reload_reads_layers_and_spares_a_server_without_any(serve, tmp_path):
    unit = (ROOT / "deploy/fractile.service").read_text()
    command = shlex.split(re.search(r"^ExecReload=(.*)", unit, re.M)[1].replace("$$", "$"))
    layers = {"FRACTILE_LAYERS": str(saved(tmp_path, {"a": {}}))}
    plain, mapped = serve(), serve(env=layers)
    for server, env in (plain, {}), (mapped, layers):
        subprocess.run(command, env={"MAINPID": str(server.process.pid), **env}, check=True)
    wait_until(lambda: "reloaded" in mapped.log())
    plain.get("/healthz").ok()
