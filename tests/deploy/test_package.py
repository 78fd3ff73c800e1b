"""The installed program, away from the checkout, and the files that run it on one host."""

import json
import os
import re
import subprocess

import pytest
import support
from support import FRACTILE, Server
from tools import DEPLOY, output, skip_without

BUILD = FRACTILE.parent


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    directory = tmp_path_factory.mktemp("deb")
    output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", directory)
    [package] = directory.glob("*.deb")
    return package


@pytest.fixture(scope="module")
def root(deb):
    output("dpkg-deb", "--extract", deb, deb.parent / "root")
    return deb.parent / "root"


@pytest.fixture(params=["deb", "install"])
def prefix(request, tmp_path):
    if request.param == "deb":
        return request.getfixturevalue("root") / "usr"
    output("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    return tmp_path / "prefix"


def test_installed_it_renders_and_serves_the_viewer(prefix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(support, "FRACTILE", prefix / "bin/fractile")
    server = Server(tmp_path, "--no-opencl")
    try:
        drawn = support.run("render", "--width", 40, "--height", 30, "--format", "rgba", "-o", "-")
        assert server.render(width=40, height=30, format="rgba").body == drawn.stdout
        files = re.findall(r'(?:src|href)="([^":]+\.(?:js|css))"', server.get("/").body.decode())
        assert files
        for name in files:
            assert server.get(f"/{name}").ok().body
    finally:
        server.stop()


def test_the_package_depends_on_each_library_that_the_program_links(deb, root):
    depends = output("dpkg-deb", "--field", deb, "Depends")
    packages = re.findall(r"(?:^|[,|] )([\w.+-]+)", depends)
    installed = subprocess.run(["dpkg", "--listfiles", *packages], capture_output=True, text=True)
    provided = {os.path.basename(path) for path in installed.stdout.split()}
    linked = re.findall(r"NEEDED +(\S+)", output("objdump", "-p", root / "usr/bin/fractile"))
    assert "libOpenCL.so.1" in linked
    assert set(linked) <= provided
    assert "pocl" not in depends


def test_the_manual_page_is_well_formed_and_has_the_flags(root):
    page = root / "usr/share/man/man1/fractile.1.gz"
    shown = subprocess.run(["man", "--warnings", "-l", page], capture_output=True, text=True)
    assert shown.stderr == ""
    for word in ("--require-gpu", "--escape-radius", "/usr/share/doc/fractile"):
        assert word in shown.stdout


def test_systemd_accepts_the_unit(root):
    skip_without("systemd-analyze")
    unit = root / "fractile.service"
    shipped = (root / "usr/lib/systemd/system/fractile.service").read_text()
    unit.write_text(shipped.replace("ExecStart=", f"ExecStart={root}/usr/bin/"))
    checked = subprocess.run(
        ["systemd-analyze", "verify", "--man=no", unit], capture_output=True, text=True
    )
    assert checked.returncode == 0, checked.stderr
    assert "fractile.service" not in checked.stderr


def test_compose_accepts_the_files():
    skip_without("docker-compose")
    files = ["-f", DEPLOY / "compose.yaml", "-f", DEPLOY / "compose.nvidia.yaml"]
    merged = json.loads(output("docker-compose", *files, "config", "--format=json"))
    service = merged["services"]["fractile"]
    assert os.path.isfile(f"{service['build']['context']}/{service['build']['dockerfile']}")
    assert service["read_only"]
    assert service["deploy"]["resources"]["reservations"]["devices"][0]["driver"] == "nvidia"
