"""The benchmarks `sweep` and `standard`, and `fractile bench`."""

import csv
import hashlib
import io
import itertools
import json
import xml.etree.ElementTree as ET

import pytest
from support import ROOT, run
from test_benchmarks import SVG, VIEW, benchmark, events, near

VARY = {"threads": [1, 2], "precision": ["f32", "f64"], "iterations": [50, 100, 150]}
SWEEP = {"kind": "sweep", "request": {**VIEW, "engine": "cpu"}, "vary": VARY, "repeats": 1}
STANDARD = json.loads((ROOT / "server/benchmark/standard.json").read_text())


def test_a_sweep_times_each_combination(server):
    rows = benchmark(server, **SWEEP)["rows"]
    assert [tuple(row["values"].values()) for row in rows] == [*itertools.product(*VARY.values())]
    for row in rows:
        values = row["values"]
        assert (row["threads"], row["precision"]) == (values["threads"], values["precision"])
        assert row["speedup"] == near(rows[0]["compute_ms"] / row["compute_ms"])
        request = {**SWEEP["request"], **values}
        assert row["checksum"] == server.render(**request, format="json").json()["checksum"]
        counts = memoryview(server.render(**request, format="iterations").body).cast("I")
        steps = sum(count or values["iterations"] for count in counts)
        assert row["steps_per_second"] == near(steps * 1000 / row["compute_ms"])


def test_a_sweep_varies_engines_and_takes_single_values_and_defaults(server):
    vary = {"engine": ["single", "opencl:0"], "width": 8, "height": [None]}
    answer = benchmark(server, vary=vary)
    assert (answer["kind"], answer["vary"]["width"]) == ("sweep", [8])
    height = server.render(width=8, format="json").json()["request"]["height"]
    shapes = [(row["ran_on"], row["width"], row["height"]) for row in answer["rows"]]
    assert shapes == [("single", 8, height), ("opencl:0", 8, height)]


def test_a_sweep_leaves_out_what_a_device_cannot_do(serve):
    server = serve(opencl=True, env={"POCL_EXTRA_BUILD_FLAGS": "-cl-fast-relaxed-math"})
    answer = benchmark(server, vary={"engine": ["opencl", "cpu"]})
    assert [row["engine"] for row in answer["rows"]] == ["cpu"]
    assert "engine=opencl" in answer["warnings"][0]
    server.post("/v1/benchmarks", {"request": VIEW, "vary": {"engine": "opencl"}}).problem(422)


def test_a_sweep_warns_that_encoding_is_not_timed(server):
    assert "encoding" in benchmark(server, vary={"compression": ["fast", "small"]})["warnings"][0]


@pytest.mark.parametrize("body", [SWEEP, {"scenes": "tile", "engines": "cpu", "repeats": 1}])
def test_each_format_has_the_rows(server, body):
    start, *middle, done = events(server.post("/v1/benchmarks", body, format="ndjson").ok())
    rows = done["rows"]
    assert [event["row"] for event in middle if event["event"] == "row"] == rows
    assert start["total"] == len(rows)
    assert [event["progress"] for event in middle if "progress" in event][-1] == 1

    text = server.post("/v1/benchmarks", body, format="csv").ok().body.decode()
    for cells, row in zip(csv.DictReader(io.StringIO(text)), rows, strict=True):
        flat = {f"values.{name}": value for name, value in row.pop("values", {}).items()}
        assert list(cells) == [*flat, *row]
        assert all(cells[name] == str(value) for name, value in flat.items())
        assert cells["checksum"] == row["checksum"]

    chart = ET.fromstring(server.post("/v1/benchmarks", body, format="svg").ok().body)
    bars = [rect for rect in chart.iter(SVG + "rect") if rect.get("x")]
    assert len(bars) == len(rows)
    assert all(0 < float(bar.get("width")) < float(chart.get("width")) for bar in bars)
    assert float(bars[-1].get("y")) < float(chart.get("height"))


def test_a_sweeps_values_stay_text(server):
    labels = ["=1+1", "<b>&\x01\ufffe" + "é" * 60]
    body = {**SWEEP, "vary": {"label": labels}}
    text = server.post("/v1/benchmarks", body, format="csv").ok().body.decode()
    assert [row[0] for row in csv.reader(io.StringIO(text))][1:] == ["'=1+1", labels[1]]
    svg = server.post("/v1/benchmarks", body, format="svg").ok().body
    assert "label=<b>& é" in "".join(ET.fromstring(svg).itertext())


@pytest.mark.parametrize(
    ("body", "status", "field", "words"),
    [
        ({"kind": "sweep"}, 400, "vary", "needs vary"),
        ({"vary": [1]}, 400, "vary", "needs vary"),
        ({"vary": {"threads": []}}, 400, "vary", "threads"),
        ({"vary": {"thread": [1]}}, 400, "thread", "threads"),
        ({"vary": {"threads": [1, [2]]}}, 400, "threads", "one value"),
        ({"vary": {"id": ["a"]}}, 400, "id", "label"),
        ({"vary": {"formula": ["z^2 + c", "z +"]}}, 400, "formula", "formula=z +"),
        ({"vary": {"engine": ["cpu", "opencl:9"]}}, 422, "engine", "opencl:9"),
        ({"vary": {"width": [*range(1, 18)], "height": [*range(1, 17)]}}, 413, "vary", "256"),
        ({"vary": {"threads": [1]}, "engines": ["cpu"]}, 400, "engines", "vary"),
        ({"kind": "sizes", "vary": {"threads": [1]}}, 400, "vary", "sweep"),
        ({"kind": "standard", "request": {"width": 8}}, 400, "width", "fixed"),
        ({"scenes": ["nowhere"]}, 400, "scenes", "seahorse"),
    ],
)
def test_refusals(server, body, status, field, words):
    assert words in server.post("/v1/benchmarks", body, format="ndjson").problem(status, field)


def test_the_standard_scenes_change_only_with_their_version():
    digest = hashlib.sha256(json.dumps(STANDARD["scenes"]).encode()).hexdigest()
    assert (STANDARD["version"], digest[:16]) == (1, "7db4c4dc2d4431f5")


def test_each_standard_scene_is_a_picture_that_its_precision_resolves(server):
    for name, scene in STANDARD["scenes"].items():
        middle = f"0,{scene['height'] // 2 - 9},{scene['width']},1"
        row = server.render(**scene, crop=middle, engine="cpu", format="iterations")
        assert "Fractile-Warning" not in row.headers, name
        assert len(set(memoryview(row.body).cast("I"))) > 5, name


def test_standard_runs_each_scene_on_each_engine(server):
    body = {"kind": "standard", "scenes": ["home", "TILE"], "request": {"label": "nightly"}}
    answer = benchmark(server, **body)
    assert answer["version"] == STANDARD["version"]
    assert answer["scenes"] == {name: STANDARD["scenes"][name] for name in ("tile", "home")}
    pairs = [(row["scene"], row["engine"]) for row in answer["rows"]]
    assert pairs == [*itertools.product(("tile", "home"), ("single", "cpu", "opencl:0"))]
    for row in answer["rows"]:
        drawn = server.render(**answer["scenes"][row["scene"]], engine="cpu", format="json").json()
        assert (row["checksum"], row["differing"]) == (drawn["checksum"], 0)
        assert server.get(f"/v1/runs/{row['run']}").json()["label"] == "nightly"


def bench(*arguments, **options):
    result = run("bench", *arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_command_takes_flags_or_a_body(server, tmp_path):
    (tmp_path / "body.json").write_text(json.dumps(SWEEP))
    (tmp_path / "place.json").write_text(json.dumps(SWEEP["request"]))
    vary = ["--repeats", 1, "--vary", "threads=1, 2", "--vary", '{"precision": ["f32", "f64"]}']
    vary += ["--vary=iterations=50,100,150"]
    expected = [row["checksum"] for row in benchmark(server, **SWEEP)["rows"]]
    for output in (
        bench("sweep", "--width", 64, "--height", 48, "--engine", "cpu", *vary),
        bench(tmp_path / "place.json", *vary),
        bench(tmp_path / "body.json"),
        bench("-", input=json.dumps(SWEEP).encode()),
    ):
        assert [row["checksum"] for row in json.loads(output)["rows"]] == expected

    bench(tmp_path / "body.json", "--width", 9, "-o", tmp_path / "rows.csv")
    with (tmp_path / "rows.csv").open() as file:
        assert {row["width"] for row in csv.DictReader(file)} == {"9"}
    rows = json.loads(bench("--width", 9, "--height", 9, "--engine", "single"))["rows"]
    assert [row["engine"] for row in rows] == ["single"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["standrd"], "standard"),
        (["--vary", "threads"], "threads=1,2"),
        (["--vary", "threads=1", "--vary", "threads=2"], "twice"),
        (["missing.json"], "missing.json"),
        (["--compare", "a.json", "b.json", "-o", "table.csv"], "no other flag"),
        (["--compare", ROOT / "ruff.toml", ROOT / "ruff.toml"], "not valid JSON"),
        (["--compare", "one.json"], "two files"),
        (["--compare", "missing.json", "too.json"], "missing.json"),
        (["--compare", ROOT / "package.json", ROOT / "package.json"], "not a result"),
    ],
)
def test_the_command_names_a_mistake(arguments, words):
    result = run("bench", *arguments)
    assert (result.returncode, result.stdout) == (2, b"")
    assert words in result.stderr.decode() and b"curl" not in result.stderr


def test_a_failure_in_lines_fails_the_command():
    flags = ["--width", 8, "--height", 8, "--engines", "opencl", "--format", "ndjson"]
    assert run("bench", *flags, env={"POCL_EXTRA_BUILD_FLAGS": "-no-such-flag"}).returncode == 1


@pytest.fixture(scope="module")
def result():
    flags = ["--scenes", "tile,home", "--engines", "single,cpu", "--repeats", 1]
    return bench("standard", *flags, "--format", "ndjson")


@pytest.fixture
def compare(result, tmp_path):
    """Sets the result beside a changed copy: the exit status, the table's lines and stderr."""

    def compare(change):
        other = json.loads(result.splitlines()[-1])
        change(other)
        (tmp_path / "a.ndjson").write_bytes(result)
        (tmp_path / "b.json").write_text(json.dumps(other, indent=2), "utf-8-sig")
        done = run("bench", "--compare", tmp_path / "a.ndjson", tmp_path / "b.json")
        lines = [line.split() for line in done.stdout.decode().splitlines()]
        return done.returncode, lines, done.stderr.decode()

    return compare


def test_two_hosts_are_set_side_by_side(compare):
    def faster(answer):
        answer["host"] = "Zoë\x1b[2J\x9b"
        for row, ratio in zip(answer["rows"], (2, 1, 8, 1), strict=True):
            row["compute_ms"] /= ratio
        answer["rows"][3]["engine"] = "opencl:0"

    status, lines, _ = compare(faster)
    assert status == 0
    assert ["B:", "Zoë?[2J?,"] in [line[:2] for line in lines]
    assert [line[:2] + line[4:] for line in lines if line and line[0] in ("tile", "home")] == [
        ["tile", "single", "2.00", "agree"],
        ["tile", "cpu", "1.00", "agree"],
        ["home", "single", "8.00", "agree"],
        ["home", "cpu", "-", "agree"],
        ["home", "opencl:0", "-", "agree"],
    ]
    assert ["mean", "single", "4.00"] in lines


@pytest.mark.parametrize(("newer", "expected"), [(0, 1), (1, 0)])
def test_checksums_that_differ_fail_unless_the_pictures_have_changed(compare, newer, expected):
    def spoil(answer):
        answer["rows"][1]["checksum"] = "0" * 16
        answer["render_version"] += newer

    status, lines, _ = compare(spoil)
    assert status == expected
    assert [line[:2] for line in lines if "DIFFER" in line] == [["tile", "cpu"]]


def test_lines_are_read_however_they_were_saved_unless_they_are_cut_short(result, tmp_path):
    lines = [json.dumps(json.loads(line), sort_keys=True) for line in result.splitlines()]
    whole, cut = tmp_path / "whole.ndjson", tmp_path / "cut.ndjson"
    whole.write_bytes("\r\n".join([*lines, "", ""]).encode())
    cut.write_text("\n".join(lines[:-1]))
    assert run("bench", "--compare", whole, whole).stdout.count(b"agree") == 4
    assert b"cut.ndjson is of a benchmark that" in run("bench", "--compare", whole, cut).stderr


def test_other_versions_of_the_scenes_are_not_compared(compare):
    status, lines, message = compare(lambda answer: answer.update(version=99))
    assert (status, lines) == (2, [])
    assert "99" in message
