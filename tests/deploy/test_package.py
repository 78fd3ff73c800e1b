"""The installed program, away from the checkout, and the files that run it on one host."""

import json
import os
import platform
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


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    directory = tmp_path_factory.mktemp("a bundle")
    tarball = output(DEPLOY / "make-bundle", BUILD, directory).strip()
    assert os.path.getsize(tarball) < 40e6
    output("tar", "-xf", tarball, "--strip-components=1", cwd=directory)
    return directory


@pytest.fixture(params=["deb", "bundle", "install"])
def prefix(request, tmp_path):
    if request.param == "bundle":
        return request.getfixturevalue("bundle")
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
    assert output("dpkg-deb", "--field", deb, "Recommends").split() == ["ffmpeg"]


def test_the_bundle_needs_only_the_hosts_c_and_cpp_runtimes(bundle):
    found = dict(
        re.findall(r"(\S+) => (.+?)(?: \(0x.*)?\n", output("ldd", bundle / "bin/fractile"))
    )
    outside = {name for name, path in found.items() if not path.startswith(str(bundle))}
    assert "libOpenCL.so.1" in found
    assert outside <= {"libc.so.6", "libm.so.6", "libstdc++.so.6", "libgcc_s.so.1"}


def version(text):
    return tuple(map(int, text.split(".")))


@pytest.mark.skipif(version(platform.libc_ver()[1]) > (2, 36), reason="newer than Debian 12")
def test_the_bundle_suits_the_glibc_of_ubuntu_22_04(bundle):
    headers = output("objdump", "-p", bundle / "bin/fractile", *bundle.glob("lib/*.so*"))
    assert max(map(version, re.findall(r"GLIBC_([\d.]+)", headers))) <= (2, 35)
    assert "GLIBC_ABI_DT_RELR" not in headers


@pytest.mark.parametrize("earlier", [None, "FRACTILE_PORT=9000\n"])
def test_the_package_creates_the_settings_or_keeps_the_operators(deb, tmp_path, earlier):
    settings = tmp_path / "etc/default/fractile"
    (tmp_path / "var/lib/dpkg").mkdir(parents=True)
    if earlier:
        settings.parent.mkdir(parents=True)
        settings.write_text(earlier)
    force = "--force-depends,script-chrootless,not-root"
    for _ in range(2):  # and an upgrade
        output("dpkg", "--root", tmp_path, "--log=/dev/null", force, "-i", deb, input="")
        assert settings.read_text() == (
            earlier or (DEPLOY / "debian/etc/default/fractile").read_text()
        )
        assert os.listdir(settings.parent) == ["fractile"]


def test_the_manual_page_is_well_formed_and_has_the_flags(root):
    page = root / "usr/share/man/man1/fractile.1.gz"
    shown = subprocess.run(["man", "--warnings", "-l", page], capture_output=True, text=True)
    assert shown.stderr == ""
    for word in (
        "--require-gpu",
        "--escape-radius",
        "--from-span",
        "--vary",
        "/usr/share/doc/fractile",
    ):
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
