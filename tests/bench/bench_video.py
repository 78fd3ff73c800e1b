"""A zoom video beside its frames rendered one by one, in the server's CPU time.

Each video ends at a deep scene, after some doublings at 30 frames each. The stills are a sample of
its frames, with one sample a pixel, and share their reference orbit as the video's strips do.

usage: bench_video.py [SCENE...]
"""

import statistics
import sys
from decimal import Decimal

from served import SCENES, Server, cpu_seconds, cpu_server

DOUBLINGS = 10
FRAMES = 30 * DOUBLINGS
STILLS = 10
PICTURE = {"width": 1280, "height": 720, "palette_scale": "distance"}


def race(server: Server, name: str) -> float:
    view = SCENES[name]["request"] | PICTURE
    last = Decimal(view["span"])
    zoom = {"from_span": str(last * 2**DOUBLINGS), "format": "y4m"}
    video = cpu_seconds(server, "/v1/videos", view | zoom) / FRAMES
    spans = [last * Decimal(2 ** (DOUBLINGS * (k + 0.5) / STILLS)) for k in range(STILLS)]
    stills = [view | {"span": str(span), "format": "rgba"} for span in spans]
    still = sum(cpu_seconds(server, "/v1/render", body) for body in stills) / STILLS
    print(f"{name:12} {1e3 * video:10.1f} {1e3 * still:10.1f} {still / video:7.1f}x", flush=True)
    return still / video


def main() -> None:
    names = sys.argv[1:] or ["deep-14", "deep-28", "deep-84", "deep-157", "deep-321"]
    print(f"{'ms a frame':12} {'video':>10} {'stills':>10} (target 6x)")
    with cpu_server() as server:
        ratios = [race(server, name) for name in names]
    print(f"{'geometric mean':34} {statistics.geometric_mean(ratios):7.1f}x")


if __name__ == "__main__":
    main()
