"""The manual's examples work as they are written.

A page's sh and python blocks run in order, in one folder. A block such as ```json layers.json is
saved there under that name. tests/browser runs the js blocks, and tests/deploy checks what
deployment.md describes.
"""

import os
import re
import subprocess
import sys

import pytest
from PIL import Image, ImageStat
from support import FRACTILE, ROOT, TIMEOUT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.M | re.S)

# Files that the manual expects its reader to have.
FILES = {
    "dragon.kfr": "Re: -1.25066\nIm: 0.02012\nZoom: 2500\nIterations: 900\n",
    "places.par": "Spiral { reset type=mandel center-mag=-0.7436/0.1318/500 maxiter=900 }\n",
    "sunrise.map": "0 0 64\n255 128 0\n255 255 200\n",
    "token": "a-long-enough-secret\n",
    ".curlrc": "fail\nsilent\nshow-error\n",
}

# One server answers the whole page, so another need only prove that it starts.
PRELUDE = """
fractile() {
    [[ $1 == serve ]] || { "$FRACTILE" "$@"; return; }
    coproc exec "$FRACTILE" "$@" --port 0 --data-dir data --no-opencl
    local pid=$COPROC_PID
    read -r <&"${COPROC[0]}"
    kill "$pid"
    wait "$pid"
}
"""


def blocks(page):
    return BLOCK.findall(page.read_text())


def has_examples(page):
    runs = any(language in ("sh", "python") for language, _, _ in blocks(page))
    return runs and page.name != "deployment.md"


@pytest.mark.parametrize("page", filter(has_examples, PAGES), ids=lambda page: page.name)
def test_examples(serve, tmp_path, page):
    files = FILES | {name: text for _, name, text in blocks(page) if name}
    server = serve(*layers(files, tmp_path))
    local = re.compile(r"(localhost|127\.0\.0\.1):8080")
    for name, text in files.items():
        (tmp_path / name).write_text(local.sub(f"127.0.0.1:{server.port}", text))
    # No OpenCL driver is named, since PoCL would spend most of the time in building kernels.
    (tmp_path / "vendors").mkdir()
    folders = {"CURL_HOME": tmp_path, "OCL_ICD_VENDORS": tmp_path / "vendors"}
    env = {**os.environ, **folders, "FRACTILE": FRACTILE}

    for language, _, text in blocks(page):
        text = re.sub(r"(?m)^\./dev .*", "", local.sub(f"127.0.0.1:{server.port}", text))
        commands = {
            "sh": ["bash", "-e", "-o", "pipefail", "-c", PRELUDE + text],
            "python": [sys.executable, "-c", text],
        }
        if language in commands:
            command = ["timeout", str(5 * TIMEOUT), *commands[language]]  # which ends children too
            result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True)
            assert result.returncode == 0, (text, result.stdout[:500], result.stderr)

    for path in [*tmp_path.glob("*.png"), *tmp_path.glob("*.jpg")]:
        with Image.open(path) as picture:
            assert max(ImageStat.Stat(picture.convert("RGB")).stddev) > 20, f"{path.name} is flat"


def layers(files, folder):
    if "layers.json" not in files:
        return []
    (folder / "layers.json").write_text(files["layers.json"])
    return ["--layers", folder / "layers.json"]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert [
        page.name for page in others if f"](docs/{page.name}) |" not in readme.read_text()
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
