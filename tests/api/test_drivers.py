"""OpenCL drivers: finding them, and holding each to the CPU's bytes."""

import re
import subprocess

import pytest
from drivers import CASES, devices, selftest, verdicts
from support import run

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
