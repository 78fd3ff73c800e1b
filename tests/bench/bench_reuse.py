"""What `reuse` saves and what `iterations=auto` costs, in the server's CPU time."""

import statistics

from served import SCENES, Server, cpu_seconds, cpu_server

PICTURE = {"width": 1024, "height": 768, "format": "rgba"}
ROUNDS = 5


def recolouring(server: Server, name: str) -> float:
    """A change of colours over the first render."""
    view = SCENES[name]["request"] | PICTURE | {"reuse": True}
    first = cpu_seconds(server, "/v1/render", view)
    offsets = [view | {"palette_offset": (k + 1) / 10} for k in range(ROUNDS)]
    return min(cpu_seconds(server, "/v1/render", body) for body in offsets) / first


def probing(server: Server, name: str) -> tuple[int, float]:
    """The limit that auto chooses, and its time over that of the same limit given outright."""
    view = SCENES[name]["request"] | PICTURE | {"iterations": "auto"}
    limit = int(server.render(**view).headers["Fractile-Iterations"])
    rivals = [view, view | {"iterations": limit}]
    times = [[cpu_seconds(server, "/v1/render", body) for body in rivals] for _ in range(ROUNDS)]
    auto, given = map(min, zip(*times, strict=True))
    return limit, auto / given


def main() -> None:
    print(f"{'scene':18} {'limit':>9} {'auto/given':>11} {'new colours/first':>18}")
    probes = []
    with cpu_server("--threads", 1) as server:
        for name, scene in SCENES.items():
            again = f"{recolouring(server, name):18.3f}" if scene["group"] == "deep" else ""
            limit, ratio = probing(server, name)
            probes.append(ratio)
            print(f"{name:18} {limit:9} {ratio:11.2f} {again}", flush=True)
    print(f"{'geometric mean':28} {statistics.geometric_mean(probes):11.2f}")


if __name__ == "__main__":
    main()
