"""This build beside an earlier one. Both serve on the same core, and take turns at each request.

usage: race.py EARLIER_PROGRAM [GROUP ...]
"""

import contextlib
import math
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from served import FRACTILE, SCENES, Server, cpu_clock, receive

Views = dict[str, dict[str, Any]]

LEAST_ROUNDS = 3
SECONDS_EACH = float(os.environ.get("RACE_SECONDS", "1"))
HD = {"width": 1920, "height": 1080}


def scenes(group: str) -> Views:
    return {name: scene["request"] for name, scene in SCENES.items() if scene["group"] == group}


def place(re: str, im: str, span: str, **more: Any) -> dict[str, Any]:
    return {"re": re, "im": im, "span": span, "iterations": 1000, **more}


WHOLE = {"whole-set": place("-0.5", "0", "3.5")}
BOUNDARY = {
    "seahorse": SCENES["seahorse"]["request"],
    "elephants": place("0.2925", "0.0149", "0.01"),
    "dendrite": place("-0.1011", "0.9563", "0.05"),
    "spirals": place("-0.0886", "0.6547", "0.008"),
    "scepters": place("-1.2563", "0.0463", "0.02"),
}
OTHERS = {
    "ship": SCENES["ship"]["request"],
    "tricorn": place("-1.2", "0.1", "0.4", formula="tricorn"),
    "julia": place("0", "0", "3", julia_re="-0.8", julia_im="0.156", precision="f32"),
    "radius-2": place("-0.75", "0.1", "0.3", escape_radius=2),
    "samples-3": place("-0.16", "1.03", "0.1", samples=3),
    "program": place("0", "0", "3", formula="z^3 + c"),
}


def each(views: Views, **fields: Any) -> Views:
    return {name: view | fields for name, view in views.items()}


def in_both_precisions(views: Views) -> Views:
    return {
        f"{name} {precision}": view | {"precision": precision}
        for precision in ("f32", "f64")
        for name, view in views.items()
    }


def hard_views() -> Views:
    lines = Path(__file__).with_name("hard_views.txt").read_text().splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    return {name: place(re, im, span, iterations=int(limit)) for name, span, limit, re, im in rows}


GROUPS = {
    "shallow": in_both_precisions(each(scenes("shallow"), format="iterations")),
    "boundary": in_both_precisions(each(BOUNDARY, format="iterations", width=768, height=768)),
    "others": each(OTHERS, format="rgba", width=512, height=512),
    "socket": each(scenes("shallow"), format="rgba"),
    "tiles": each(WHOLE | BOUNDARY, width=256, height=256),
    "png": each(WHOLE | BOUNDARY, **HD),
    "deep": each(scenes("deep"), format="iterations"),
    "hard": each(hard_views(), format="iterations", width=480, height=270),
}


@dataclass
class Rival:
    program: Path
    server: Server | None = None
    times: list[float] = field(default_factory=list)
    size: int = 0

    @contextlib.contextmanager
    def serving(self) -> Iterator[None]:
        with tempfile.TemporaryDirectory() as directory:
            flags = "--no-opencl", "--quiet", "--no-history"
            self.server = Server(Path(directory), *flags, program=self.program)
            try:
                yield
            finally:
                self.server.stop()

    def run(self, view: dict[str, Any]) -> None:
        before = cpu_clock(self.server)
        answer = receive(self.server.send("POST", "/v1/render", view | {"engine": "single"}))
        self.times.append(1e3 * (cpu_clock(self.server) - before))
        self.size = len(answer.ok().body)


def race(rivals: list[Rival], name: str, view: dict[str, Any], cold: bool) -> float:
    """Prints a line, and returns the median of the rounds' ratios."""
    earlier, now = rivals
    earlier.times, now.times = [], []
    end = time.monotonic() + SECONDS_EACH
    while len(now.times) < LEAST_ROUNDS or time.monotonic() < end:
        for rival in rivals if len(now.times) % 2 else reversed(rivals):
            with rival.serving() if cold else contextlib.nullcontext():
                rival.run(view)
    ratio = statistics.median(a / b for a, b in zip(earlier.times, now.times, strict=True))
    print(
        f"{name:<16}{min(earlier.times):>11.2f}{min(now.times):>10.2f}{ratio:>9.2f}x"
        f"{now.size / earlier.size:>8.2f}",
        flush=True,
    )
    return ratio


def main(earlier: str, *groups: str) -> None:
    if unknown := set(groups) - set(GROUPS):
        sys.exit(f"no group '{unknown.pop()}'; there are: {' '.join(GROUPS)}")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    rivals = [Rival(Path(earlier).resolve()), Rival(FRACTILE)]
    print("The server's least CPU time, and the median of the rounds' ratios")
    for group in groups or GROUPS:
        print(f"\n{group:<16}{'earlier ms':>11}{'now ms':>10}{'speed':>10}{'size':>8}")
        cold = group in ("deep", "hard")  # a server that lived on would keep the reference orbit
        with contextlib.ExitStack() as stack:
            for rival in [] if cold else rivals:
                stack.enter_context(rival.serving())
            ratios = [race(rivals, *case, cold) for case in GROUPS[group].items()]
        print(f"{'geometric mean':<37}{math.prod(ratios) ** (1 / len(ratios)):>9.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
