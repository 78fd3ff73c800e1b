"""/v1/benchmarks. Times are checked against the run records, and never against a clock."""

import csv
import io
import json
import statistics
import xml.etree.ElementTree as ET

import pytest
from support import ENDLESS, receive, wait_until

VIEW = {"width": 64, "height": 48, "iterations": 200}
QUICK = {"request": VIEW, "repeats": 1, "vectors": 1000}
KINDS = ["engines", "sizes", "transfer"]
SVG = "{http://www.w3.org/2000/svg}"


def benchmark(server, **body):
    return server.post("/v1/benchmarks", {**QUICK, **body}).ok().json()


def records(server, **query):
    return server.get("/v1/runs", kind="benchmark", **query).ok().json()["runs"][::-1]


def near(value):
    """Rows have four digits, and records are rounded to a microsecond."""
    return pytest.approx(value, rel=2e-3, abs=1e-3)


def events(response):
    assert response.headers["Content-Type"] == "application/x-ndjson"
    return [json.loads(line) for line in response.body.splitlines()]


def test_engines_covers_each_number_of_cores_and_each_device(server):
    devices = server.get("/v1/devices").json()["devices"]
    rows = benchmark(server)["rows"]
    assert [row["engine"] for row in rows] == [
        "single",
        *(device["id"] for device in devices),
        "all",
        "auto",
    ]
    assert [row["threads"] for row in rows[:3]] == [1, 2, 0]
    assert [row["device"] for row in rows[1:-2]] == [device["name"] for device in devices]
    for row in rows:
        assert row["differing"] == 0
        assert row["speedup"] == near(rows[0]["compute_ms"] / row["compute_ms"])
        assert 0 <= row["transfer_ms"] <= row["compute_ms"]


def test_a_row_sums_up_the_repeats_after_the_warm_up(server):
    request = {**VIEW, "label": "summed"}
    (row,) = benchmark(server, request=request, engines=["single"], repeats=4)["rows"]
    warmup, *repeats = records(server, label="summed")
    assert records(server, label="summed", warmup="true") == [warmup]
    assert records(server, request_hash=row["request_hash"], warmup="false")[-4:] == repeats
    assert [record["warmup"] for record in (warmup, *repeats)] == [True] + [False] * 4
    times = [record["timing_ms"]["compute"] for record in repeats]
    assert len(times) == 4
    assert row["compute_ms"] == near(statistics.median(times))
    assert (row["min_ms"], row["max_ms"]) == (near(min(times)), near(max(times)))
    spread = (row["max_ms"] - row["min_ms"]) / row["compute_ms"]
    assert row["spread"] == pytest.approx(spread, rel=0.01, abs=0.01)
    assert row["run"] == repeats[-1]["id"]


def test_engines_narrows_the_list(serve):
    server = serve("--threads", 4)

    def lineup(**body):
        return [(row["engine"], row["threads"]) for row in benchmark(server, **body)["rows"]]

    assert lineup(engines=["CPU", "cpu"]) == [("cpu", 2), ("cpu", 3), ("cpu", 4)]
    assert lineup(engines="auto") == [("auto", 4)]
    assert lineup(engines=["cpu"], request={**VIEW, "threads": 2}) == [("cpu", 2)]
    server.post("/v1/benchmarks", {**QUICK, "engines": ["opencl"]}, format="ndjson").problem(422)


@pytest.mark.parametrize("output", ["rgba", "iterations"])
def test_differing_counts_pixels_unlike_those_of_one_core(server, output):
    request = {**VIEW, "re": "-0.7436", "im": "0.1318", "span": "0.001", "iterations": 2000}
    request |= {"math": "relaxed", "precision": "f32", "samples": 2, "format": output}
    (row,) = benchmark(server, request=request, engines=["opencl"])["rows"]
    if output == "iterations":
        body = {"request": request, "a": {"engine": "single"}, "b": {"engine": "opencl"}}
        expected = server.post("/v1/compare", body).ok().json()["differing_pixels"]
    else:
        one, other = (server.render(**request, engine=name).body for name in ("single", "opencl"))
        expected = sum(one[i : i + 4] != other[i : i + 4] for i in range(0, len(one), 4))
    assert row["differing"] == expected


def test_sizes_doubles_up_to_the_width_and_finds_the_crossover(server):
    answer = benchmark(server, kind="sizes", request={**VIEW, "width": 100})
    widths = [16, 32, 64, 100]
    ms = {(row["engine"], row["width"]): row["compute_ms"] for row in answer["rows"]}
    assert {(engine, w) for engine in ("single", "cpu", "opencl:0") for w in widths} <= set(ms)
    assert all(row["height"] == row["width"] and not row["differing"] for row in answer["rows"])
    pays = [ms["opencl:0", w] < min(ms["cpu", w], ms["single", w]) for w in widths]
    crossover = next((width for i, width in enumerate(widths) if all(pays[i:])), None)
    assert answer["crossovers"]["opencl:0"] == crossover
    assert answer["crossover"] == min(filter(None, answer["crossovers"].values()), default=None)


@pytest.mark.parametrize("vectors", [1, 100_003])
def test_transfer_gives_the_same_products_everywhere(server, vectors):
    rows = benchmark(server, kind="transfer", vectors=vectors, engines=["cpu", "opencl:0"])["rows"]
    assert [(row["engine"], row["overlap"]) for row in rows] == [
        ("scalar", False),
        ("simd", False),
        ("opencl:0", False),
        ("opencl:0", True),
    ]
    for row in rows:
        assert (row["differing"], row["vectors"]) == (0, vectors)
        assert (row["upload_ms"] > 0 and row["download_ms"] > 0) == (row["engine"] == "opencl:0")
        assert row["speedup"] == near(rows[0]["total_ms"] / row["total_ms"])
        assert row["gb_per_s"] == near(32 * vectors / row["total_ms"] / 1e6)


@pytest.mark.parametrize("kind", KINDS)
def test_csv_and_ndjson_have_the_rows(server, kind):
    body = {**QUICK, "kind": kind, "engines": ["single", "cpu"]}
    start, *middle, done = events(server.post("/v1/benchmarks", body, format="ndjson").ok())
    assert (start["event"], start["total"], done["event"]) == ("start", len(done["rows"]), "done")
    assert [event["row"] for event in middle if event["event"] == "row"] == done["rows"]
    progress = [event["progress"] for event in middle if event["event"] == "progress"]
    assert progress == sorted(set(progress))
    assert progress[-1] == 1

    text = server.post("/v1/benchmarks", body, format="csv").ok().body.decode()
    table = list(csv.DictReader(io.StringIO(text)))
    assert [row["engine"] for row in table] == [row["engine"] for row in done["rows"]]
    assert list(table[0]) == list(done["rows"][0])
    assert all(float(row["compute_ms"]) > 0 for row in table)


def test_the_engines_chart_has_a_dashed_ideal_and_a_line_for_each_device(server):
    body = {**QUICK, "engines": ["single", "cpu", "opencl:0"]}
    chart = ET.fromstring(server.post("/v1/benchmarks", body, format="svg").ok().body)
    ideal, cores, device = (
        (line.get("stroke-dasharray"), [point.split(",") for point in line.get("points").split()])
        for line in chart.iter(SVG + "polyline")
    )
    assert (bool(ideal[0]), cores[0], device[0]) == (True, None, None)
    assert cores[1][0] == ideal[1][0]  # one core is as fast as one core
    assert [x for x, _ in cores[1]] == [x for x, _ in ideal[1]] == [x for x, _ in device[1]]
    assert device[1][0][1] == device[1][1][1]


@pytest.mark.parametrize("kind", KINDS)
def test_charts_keep_text_as_text(serve, kind):
    server = serve("--host-name", "<b>&é", "--threads", 1)
    body = {**QUICK, "kind": kind, "request": {"width": 16, "height": 16}}
    svg = server.post("/v1/benchmarks", body, format="svg").ok().body
    assert "on <b>&é" in "".join(ET.fromstring(svg).itertext())
    assert b"nan" not in svg


def test_a_failing_device_is_left_out_unless_it_was_named(serve, tmp_path):
    broken = {"POCL_EXTRA_BUILD_FLAGS": "-no-such-flag", "XDG_CACHE_HOME": str(tmp_path)}
    server = serve(opencl=True, env=broken)
    for kind in KINDS:
        body = {**QUICK, "kind": kind}
        *middle, done = events(server.post("/v1/benchmarks", body, format="ndjson").ok())
        assert [row for row in done["rows"] if row["engine"] == "opencl:0"] == []
        assert len(done["rows"]) >= 2
        (warning,) = (text for text in done["warnings"] if "opencl:0" in text)
        assert warning.startswith("opencl:0 was left out: ")
        assert all(event.get("progress", 0) <= 1 for event in middle)

        table = server.post("/v1/benchmarks", body, format="csv").ok()
        assert 'device_left_out; name="opencl:0"' in table.headers.get_all("Fractile-Warning")
        server.post("/v1/benchmarks", {**body, "engines": ["opencl:0"]}).problem(500)


def test_a_field_outside_the_request_is_told_where_it_belongs(server):
    for path in "/v1/benchmarks", "/v1/compare":
        assert '"request"' in server.post(path, {"width": 64}).problem(400, "width")


def test_leaving_cancels_the_benchmark(serve):
    server = serve()
    connection = server.send("POST", "/v1/benchmarks", {"request": ENDLESS})
    wait_until(lambda: records(server, status="running"))
    connection.close()
    wait_until(lambda: records(server, status="cancelled"))
    assert len(records(server)) == 1


def test_cancelling_a_run_ends_the_progress_with_an_error(serve):
    server = serve()
    connection = server.send("POST", "/v1/benchmarks", {"request": ENDLESS}, {"format": "ndjson"})
    (running,) = wait_until(lambda: records(server, status="running"))
    server.delete(f"/v1/runs/{running['id']}").ok()
    start, last = events(receive(connection))
    assert (start["event"], last["event"]) == ("start", "error")
    assert "cancelled" in last["detail"]


def test_the_time_limit_covers_the_whole_benchmark(serve):
    server = serve("--max-seconds", 0.1)
    request = {**ENDLESS, "width": 64, "height": 64, "iterations": 20_000}
    detail = server.post("/v1/benchmarks", {"request": request, "repeats": 100}).problem(504)
    assert "repeats" in detail


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        ({"kind": "speed"}, 400, "kind"),
        ({"repeats": 0}, 400, "repeats"),
        ({"repeats": 101}, 400, "repeats"),
        ({"vectors": 2**30}, 400, "vectors"),
        ({"engines": []}, 400, "engines"),
        ({"engines": [1]}, 400, "engines"),
        ({"engines": ["cuda"]}, 400, "engines"),
        ({"kind": "transfer", "engines": ["opencl:9"]}, 422, "engines"),
        ({"request": []}, 400, "request"),
        ({"request": {"width": 0}}, 400, "width"),
        ({"request": {"id": "mine"}}, 400, "id"),
        ({"request": {"width": 9000, "height": 9000}}, 413, "width"),
        ({"kind": "sizes", "request": {"crop": "0,0,8,8"}}, 400, "crop"),
        ({"repeat": 3}, 400, "repeat"),
        ({"format": "png"}, 400, "format"),
    ],
)
def test_refusals(server, body, status, field):
    server.post("/v1/benchmarks", body).problem(status, field)
