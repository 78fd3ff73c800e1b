"""Deep views whose reference orbit is most of the work, beside the ordinary deep scenes.

usage: [FRACTILE_RIVAL=PROGRAM] bench_hard.py [VIEW ...]

Times `fractile render` on one core, in processor time. PROGRAM is another build of fractile, such
as an earlier commit's, which then takes turns with this one. shark22 runs only if it is named.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.append(str(TESTS / "api"))
from support import FRACTILE  # noqa: E402

SECONDS_PER_VIEW = 2
SLOW = {"shark22"}


def hard_views() -> dict[str, dict]:
    lines = (TESTS / "bench/hard_views.txt").read_text().splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    return {
        name: {
            "re": re,
            "im": im,
            "span": span,
            "iterations": int(limit),
            "width": 480,
            "height": 270,
        }
        for name, span, limit, re, im in rows
    }


def ordinary_views() -> dict[str, dict]:
    scenes = json.loads((TESTS / "scenes.json").read_text())
    return {name: scene["request"] for name, scene in scenes.items() if scene["group"] == "deep"}


def children_ms() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1e3


def render(program: str, request: dict) -> tuple[float, str]:
    """The time taken and the checksum of the counts."""
    before = children_ms()
    done = subprocess.run(
        [program, "render", "-", "--engine", "single", "--format", "json", "-o", "-"],
        input=json.dumps(request),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return children_ms() - before, json.loads(done.stdout)["checksum"]


def race(programs: list[str], request: dict) -> list[tuple[float, str]]:
    end = time.monotonic() + SECONDS_PER_VIEW
    rounds = []
    while not rounds or time.monotonic() < end:
        rounds.append([render(program, request) for program in programs])
    return [min(results) for results in zip(*rounds, strict=True)]


def show_group(title: str, views: dict[str, dict], programs: list[str]) -> None:
    rival_columns = f"{'rival ms':>10}{'ratio':>8}  counts" if len(programs) > 1 else ""
    print(f"\n{title:<16}{'ms':>10}{rival_columns}")
    ratios = []
    for name, request in views.items():
        (ms, checksum), *rivals = race(programs, request)
        line = f"{name:<16}{ms:>10.0f}"
        for rival_ms, rival_checksum in rivals:
            ratios.append(rival_ms / ms)
            same = "the same" if checksum == rival_checksum else "differ"
            line += f"{rival_ms:>10.0f}{ratios[-1]:>7.2f}x  {same}"
        print(line, flush=True)
    if ratios:
        print(f"{'geometric mean':<36}{statistics.geometric_mean(ratios):>7.2f}x")


def main(names: list[str]) -> None:
    programs = [str(FRACTILE), *filter(None, [os.environ.get("FRACTILE_RIVAL")])]
    groups = {"hard views": hard_views(), "ordinary scenes": ordinary_views()}
    known = {name for views in groups.values() for name in views}
    if unknown := set(names) - known:
        sys.exit(f"no view {', '.join(sorted(unknown))}; there are: {' '.join(sorted(known))}")
    wanted = set(names) or known - SLOW
    for title, views in groups.items():
        if chosen := {name: view for name, view in views.items() if name in wanted}:
            show_group(title, chosen, programs)


if __name__ == "__main__":
    main(sys.argv[1:])
