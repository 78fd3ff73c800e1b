"""What a release stored opens whole in every later one. The files in released/ were written by
commit f0e9bca, and never change: runs.json is how it listed history.db."""

import io
import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

RELEASED = Path(__file__).parent / "released"


def within(old, new):
    """Whether new has all that old has. A later release may add members."""
    if isinstance(old, dict):
        return all(name in new and within(value, new[name]) for name, value in old.items())
    return old == new


def test_the_history_lists_as_it_did(serve, tmp_path):
    (tmp_path / "data").mkdir()
    shutil.copy(RELEASED / "history.db", tmp_path / "data")
    server = serve(directory=tmp_path)
    runs = server.get("/v1/runs").ok().json()["runs"]
    for old, new in zip(json.loads((RELEASED / "runs.json").read_text()), runs, strict=True):
        assert within(old, new), new
    server.post("/v1/render", {"id": "deep"}).problem(409)
    server.render(width=8, height=8, id="later")
    assert server.get("/v1/runs").ok().json()["runs"][0]["id"] == "later"


def test_a_scene_is_followed_from_that_release_to_this(serve, tmp_path):
    (tmp_path / "data").mkdir()
    shutil.copy(RELEASED / "history.db", tmp_path / "data")
    server = serve(directory=tmp_path)
    for old in server.get("/v1/runs", status="done").ok().json()["runs"]:
        again = {"id": None, "engine": "single", "format": "json"}
        new = server.render(**old["request"] | again).json()
        runs = server.get("/v1/runs", request_hash=new["request_hash"]).ok().json()["runs"]
        assert runs[0] == new and old in runs
        assert (old["release"], bool(new["release"])) == (None, True)


@pytest.mark.parametrize("name", ["shallow", "deep", "program"])
def test_a_png_draws_itself_again(server, name):
    saved = (RELEASED / f"{name}.png").read_bytes()
    request = server.post("/v1/locations", saved).ok().json()["request"]
    old, new = (Image.open(io.BytesIO(png)) for png in (saved, server.render(**request).body))
    assert (new.size, new.tobytes()) == (old.size, old.tobytes())
    was, now = (json.loads(image.text["fractile"]) for image in (old, new))
    assert was.pop("render_version") <= now["render_version"]
    assert within(was, now)
