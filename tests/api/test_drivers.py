"""OpenCL drivers: finding them, and holding each to the CPU's bytes."""

import os
import re
import subprocess

import pytest
from drivers import CASES, devices, selftest, verdicts
from support import ROOT, run, wait_until

NO_CHOICE = {"OCL_ICD_VENDORS": ""}


@pytest.mark.parametrize("engine", ["cpu", "opencl"])
def test_the_selftest_proves_every_case(engine):
    status, output = selftest({}, "--bytes-only", engine=engine)
    assert (status, verdicts(output)) == (0, {"same": list(CASES)})


def test_the_selftest_gives_shares_of_the_ceiling():
    status, output = selftest({}, engine="cpu")
    assert status == 0
    assert re.findall(r"(f\d+) step ceiling", output) == ["f32", "f64"]
    assert re.findall(r"\d+% of it on a (\w+)", output) == ["raw", "burst"] * 2


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-no-such-flag", "FAILED"),
        ("-cl-fast-relaxed-math", "fuses or reorders"),
    ],
)
def test_the_selftest_fails_a_device_that_proves_nothing(flags, words):
    status, output = selftest({"POCL_EXTRA_BUILD_FLAGS": flags}, "--bytes-only")
    assert status == 1 and words in output and "same" not in verdicts(output)


@pytest.fixture
def as_gpu(tmp_path):
    """The environment in which PoCL is a GPU. A sanitizer must be told to allow the preloading."""
    layer = tmp_path / "as_gpu.so"
    flags = ["-shared", "-fPIC", "-D_GNU_SOURCE", "-DCL_TARGET_OPENCL_VERSION=120"]
    subprocess.run(["cc", *flags, ROOT / "tests/api/as_gpu.c", "-lOpenCL", "-o", layer], check=True)
    return {
        "LD_PRELOAD": str(layer),
        "GPU_FAULT": str(tmp_path / "fault"),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }


BROKEN = [("-no-such-flag", "build"), ("-cl-fast-relaxed-math", "fuses or reorders")]


@pytest.mark.parametrize(("flags", "words"), BROKEN)
def test_a_required_gpu_must_prove_a_render(as_gpu, flags, words, tmp_path):
    env = {**as_gpu, "POCL_EXTRA_BUILD_FLAGS": flags}
    result = run("serve", "--port", 0, "--data-dir", tmp_path, "--require-gpu", env=env)
    assert (result.returncode, result.stdout) == (1, b"")
    assert re.search(f"--require-gpu: .*{words}", result.stderr.decode())


@pytest.mark.parametrize(("flags", "words"), BROKEN)
def test_flaws_are_listed(serve, flags, words):
    env = {"POCL_EXTRA_BUILD_FLAGS": flags}
    server = serve(opencl=True, env=env)
    flaws = wait_until(lambda: server.get("/v1/devices").json()["devices"][1]["flaws"], 120)
    assert words in " ".join(flaws)
    assert [device["flaws"] for device in devices(env)["devices"]] == [[], flaws]
    server.get("/readyz").ok()


def test_readiness_follows_a_required_gpu(serve, as_gpu, tmp_path):
    server = serve("--require-gpu", opencl=True, env=as_gpu)
    server.get("/readyz").ok()
    assert server.get("/v1/devices").json()["devices"][1]["flaws"] == []
    (tmp_path / "fault").touch()
    server.post("/v1/render", {"engine": "gpu", "width": 8}).problem(500)
    assert "opencl:0" in server.get("/readyz").problem(503)
    server.get("/healthz").ok()
    (tmp_path / "fault").unlink()
    wait_until(lambda: server.get("/readyz").status == 200, 120)


def test_a_build_that_hangs_keeps_no_command_from_ending(serve, as_gpu):
    env = {**as_gpu, "GPU_HANGS": "1"}
    picture = ["render", "--width", 1500, "--iterations", 4000, "--shortcuts", "false"]
    picture += ["--height", 1000, "--format", "rgba", "-o", "-"]
    result = run(*picture, env=env)
    assert (result.returncode, len(result.stdout)) == (0, 1500 * 1000 * 4)

    server = serve(opencl=True, env=env)
    server.render(width=8)
    server.stop()


def test_nvidias_driver_is_found_without_its_icd_file(tmp_path):
    stand_in = ["cc", "-shared", "-Wl,--no-as-needed", "-l:libpocl.so.2"]
    subprocess.run([*stand_in, "-o", tmp_path / "libnvidia-opencl.so.1"], check=True)
    env = {**NO_CHOICE, "OPENCL_VENDOR_PATH": str(tmp_path), "LD_LIBRARY_PATH": str(tmp_path)}
    picture = ["render", "--width", 40, "--height", 30, "--format", "rgba", "-o", "-"]
    assert run(*picture, "--engine", "opencl", env=env).stdout == run(*picture).stdout

    (tmp_path / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
    assert len(devices(env)["devices"]) == 2  # and only once with it


@pytest.mark.parametrize(
    ("vendors", "icd", "words"),
    [
        ("{}", None, "OCL_ICD_VENDORS: {} has no .icd file"),
        ("{}/gone", None, "OCL_ICD_VENDORS: {}/gone does not exist"),
        ("{}", "libgone.so\n", "{}/a.icd names a driver that does not load: libgone.so"),
        ("{}/a.icd", "libm.so.6\n", "libm.so.6, which offers no OpenCL platform"),
        ("{}", "", "a.icd is empty"),
        ("libgone.so", None, "OCL_ICD_VENDORS names a driver that does not load: libgone.so"),
    ],
)
def test_a_missing_driver_is_explained(tmp_path, vendors, icd, words):
    if icd is not None:
        (tmp_path / "a.icd").write_text(icd)
    reason = devices({"OCL_ICD_VENDORS": vendors.format(tmp_path)})["no_opencl_reason"]
    assert words.format(tmp_path) in reason
