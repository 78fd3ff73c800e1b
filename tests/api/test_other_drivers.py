"""Runtimes with the flaws of real GPUs: Intel's offers no exact f32 division, and Mesa's rusticl
flushes f32 denormals to zero."""

import ctypes.util

import pytest
from drivers import CASES, devices, selftest, verdicts
from support import ROOT, SCENES

INTEL = ROOT / "build/tools/intel-opencl/lib/intel-ocl-cpu/libintelocl.so"
RUSTICL = {"OCL_ICD_VENDORS": "libRusticlOpenCL.so.1", "RUSTICL_ENABLE": "llvmpipe"}

needs_intel = pytest.mark.skipif(not INTEL.exists(), reason="./dev fetches it with micromamba")
needs_rusticl = pytest.mark.skipif(
    not ctypes.util.find_library("RusticlOpenCL"), reason="this Mesa has no rusticl"
)


@needs_intel
def test_intels_runtime_proves_every_case():
    status, output = selftest({"OCL_ICD_VENDORS": str(INTEL)}, "--bytes-only")
    assert (status, verdicts(output)) == (0, {"same": list(CASES)}), output


@needs_rusticl
def test_rusticl_gives_the_same_bytes_or_refuses():
    status, output = selftest(RUSTICL, "--bytes-only")
    assert status == 0 and "mandelbrot in f32" in verdicts(output)["same"], output


@needs_rusticl
def test_flushing_bars_only_views_that_can_reach_the_denormals(serve):
    server = serve(opencl=True, env=RUSTICL)
    small = {"width": 65, "height": 49, "format": "rgba", "precision": "f32"}
    for view in (
        {},
        SCENES["seahorse"]["request"],
        {"re": "0", "rotate": 30, "jitter": True},
        {"re": "0", "julia_re": "-0.8", "julia_im": "0.156"},
    ):
        on = {name: server.render(**{**view, **small}, engine=name) for name in ("opencl", "cpu")}
        assert on["opencl"].body == on["cpu"].body

    for view in ({"im": "1e-40"}, {"re": "0", "julia_re": "-1.9", "julia_im": "0"}):
        refused = server.post("/v1/render", {**small, **view, "engine": "opencl"})
        assert "flushes denormal" in refused.problem(422, "engine")
        server.render(**small, **view, engine="opencl", math="relaxed")


@needs_rusticl
def test_rusticl_says_that_it_must_be_enabled():
    assert "RUSTICL_ENABLE" in devices({**RUSTICL, "RUSTICL_ENABLE": ""})["no_opencl_reason"]
