"""The curl commands of the README and the API's manual work as they are written."""

import os
import re
import subprocess

import pytest
from PIL import Image
from support import FRACTILE, ROOT


def examples(page):
    """The commands in sh blocks that start with curl or with fractile render."""
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    commands = re.split(r"\n(?=\S)", "".join(blocks))  # a continued line is indented
    return [command for command in commands if re.match(r"curl |\S*fractile render ", command)]


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_examples(serve, tmp_path, page):
    server = serve(opencl=True)
    (tmp_path / ".curlrc").write_text("fail-with-body\nsilent\nshow-error\n")
    env = {**os.environ, "CURL_HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    assert examples(page)
    for example in examples(page):
        command = re.sub(r"(localhost|127\.0\.0\.1):8080", f"127.0.0.1:{server.port}", example)
        command = re.sub(r"^\S*fractile ", f"{FRACTILE} ", command)
        result = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command], cwd=tmp_path, env=env, capture_output=True
        )
        assert result.returncode == 0, (example, result.stdout[:500], result.stderr)

    pictures = list(tmp_path.glob("*.png"))
    assert pictures
    for path in pictures:
        with Image.open(path) as picture:
            assert len(picture.resize((64, 64)).convert("RGB").getcolors(64 * 64)) > 1, path.name
