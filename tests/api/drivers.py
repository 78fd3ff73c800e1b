"""What the commands say of an OpenCL driver, which the environment names."""

import json
import re
from collections.abc import Mapping
from typing import Any

from support import ROOT, run

CASES = json.loads((ROOT / "server/selftest/cases.json").read_text())


def devices(env: Mapping[str, str]) -> Any:
    return json.loads(run("devices", "--json", env=env).stdout)


def selftest(env: Mapping[str, str], *flags: str, engine: str = "opencl") -> tuple[int, str]:
    result = run("selftest", "--engine", engine, *flags, env=env, timeout=900)
    return result.returncode, result.stdout.decode()


def verdicts(output: str) -> dict[str, list[str]]:
    """The names of the self-test's cases, by what became of them."""
    found: dict[str, list[str]] = {}
    for verdict, name in re.findall(r"^  (same|refused|DIFFERS|FAILED) +([^:\n]+)", output, re.M):
        found.setdefault(verdict, []).append(name)
    return found
