"""Pictures do not change within one render_version. Other tests show that they are right; these
checksums only show that they stay so. A change to any of them must raise RENDER_VERSION."""

import hashlib
import json
from pathlib import Path

import pytest
from support import SCENES

PINNED = json.loads((Path(__file__).parent / "pinned.json").read_text())


def test_the_checksums_are_of_this_render_version(server):
    record = server.render(width=1, height=1, format="json").json()
    assert record["render_version"] == PINNED["render_version"]


@pytest.mark.parametrize("name", PINNED["pictures"])
@pytest.mark.parametrize("engine", ["single", "cpu", "opencl", "all"])
def test_a_picture_has_its_checksum(server, engine, name):
    picture = PINNED["pictures"][name]
    fields = {"format": "rgba", "engine": engine, **picture["request"]}
    scene = SCENES[fields.pop("scene")]["request"] if "scene" in fields else {}
    if "z" in fields:
        response = server.post("/v1/tiles", fields).ok()
    else:
        response = server.render(**{**scene, "width": 64, "height": 48, **fields})
    assert hashlib.sha256(response.body).hexdigest()[:16] == picture["sha256"]
