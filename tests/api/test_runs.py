"""/v1/runs: listing, watching and cancelling."""

import csv
import io
import itertools
from datetime import datetime, timedelta, timezone

import pytest
from support import ENDLESS, Server, receive, wait_until

SMALL = {"width": 8, "height": 8, "format": "json"}


def page(server, **query):
    return server.get("/v1/runs", **query).ok().json()


def ids(server, **query):
    return [record["id"] for record in page(server, **query)["runs"]]


def pages(server, **query):
    while True:
        answer = page(server, **query)
        yield [record["id"] for record in answer["runs"]]
        if answer["next"] is None:
            return
        query["before"] = answer["next"]


def start_endless(server, name, **fields):
    connection = server.send("POST", "/v1/render", {**ENDLESS, **SMALL, "id": name, **fields})
    wait_until(lambda: server.get(f"/v1/runs/{name}").json()["status"] == "running")
    return connection


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """A server with runs of every sort: some in the file, some perhaps waiting to be written, and
    one under way. Gives their records too, newest first."""
    directory = tmp_path_factory.mktemp("mixed")
    names = []
    for host in "old", "new":
        server = Server(directory, "--no-opencl", "--host-name", host)
        for engine, label in itertools.product(["single", "cpu"], [{}, {"label": "a"}]):
            name = f"{host}-{len(names)}"
            fields = {"engine": engine, "iterations": len(names) + 1, **label}
            server.render(**SMALL, **fields, id=f"{name}r")
            server.get("/v1/tiles/0/0/0.rgba", **fields, id=f"{name}t").ok()
            connection = start_endless(server, f"{name}c", engine=engine, **label)
            server.delete(f"/v1/runs/{name}c").ok()
            receive(connection)
            names += [f"{name}r", f"{name}t", f"{name}c"]
        if host == "old":
            server.stop()
    connection = start_endless(server, "live", engine="single", label="a")
    names.append("live")
    yield server, [server.get(f"/v1/runs/{name}").ok().json() for name in reversed(names)]
    connection.close()
    server.stop()


def test_a_run_can_be_read_as_soon_as_its_answer_has_come(server):
    for number in range(20):
        picture = server.render(width=16, height=16, label=f"at once {number}")
        name = picture.headers["Fractile-Run"]
        record = server.get(f"/v1/runs/{name}").ok().json()
        assert (record["status"], record["kind"], record["progress"]) == ("done", "render", 1)
        assert page(server, label=f"at once {number}") == {"runs": [record], "next": None}


def test_every_combination_of_filters(mixed):
    server, records = mixed
    choices = {
        "label": ["a"],
        "engine": ["single"],
        "status": ["done", "cancelled", "running"],
        "kind": ["tile", "render"],
        "host": ["old"],
    }
    for values in itertools.product(*([None, *values] for values in choices.values())):
        wanted = {key: value for key, value in zip(choices, values, strict=True) if value}
        expected = [r["id"] for r in records if wanted.items() <= r.items()]
        table = server.get("/v1/runs", format="csv", **wanted).ok().body.decode()
        assert [row["id"] for row in csv.DictReader(io.StringIO(table))] == expected, wanted


@pytest.mark.parametrize("limit", [1, 4, 25])
def test_pages_hold_each_run_once(mixed, limit):
    server, records = mixed
    names = [record["id"] for record in records]
    expected = [names[i : i + limit] for i in range(0, len(names), limit)]
    assert list(pages(server, limit=limit)) == expected


def test_new_runs_do_not_shift_the_pages(serve):
    server = serve()
    for name in "abcd":
        server.render(**SMALL, id=name)
    first = page(server, limit=2)
    server.render(**SMALL, id="e")
    assert ids(server, before=first["next"]) == ["b", "a"]


def test_before_takes_a_run_too(mixed):
    server, records = mixed
    for index in 0, 5, 20:
        assert ids(server, before=records[index]["id"]) == [r["id"] for r in records[index + 1 :]]


def test_times_as_people_write_them(mixed):
    server, records = mixed
    pivot = records[10]["started"]
    newer = [r["id"] for r in records if r["started"] >= pivot]
    older = [r["id"] for r in records if r["started"] < pivot]
    moment = datetime.fromisoformat(pivot)
    east = moment.astimezone(timezone(timedelta(hours=5, minutes=30))).isoformat()
    west = moment.astimezone(timezone(timedelta(hours=-8))).isoformat(" ")
    for text in pivot, pivot.lower(), pivot[:-1], east, east.replace("+", " "), west:
        assert ids(server, since=text) == newer, text
        assert ids(server, until=text) == older, text
    assert ids(server, before=pivot) == older
    assert ids(server, since="2001-01-01", until="2999-01-01T00:00") == newer + older
    assert ids(server, until="2001-01-01") == []


def test_names_ignore_case_and_empty_fields_are_no_filter(mixed):
    server, _ = mixed
    assert ids(server, status="RUNNING", engine="Single", kind="", label="", since="") == ["live"]


def test_opencl_matches_any_device(server):
    server.render(**SMALL, engine="opencl", label="on a device", id="on-a-device")
    for engine, expected in ("opencl", ["on-a-device"]), ("opencl:0", ["on-a-device"]), ("cpu", []):
        assert ids(server, label="on a device", engine=engine) == expected
    assert ids(server, engine="opencl:7") == []


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("limit", "0"),
        ("limit", "1001"),
        ("limit", "many"),
        ("status", "finished"),
        ("kind", "poster"),
        ("engine", "auto"),
        ("engine", "opencl:x"),
        ("since", "yesterday"),
        ("since", "2026-02-30"),
        ("since", "25-12-26"),
        ("until", "2026-12-25T25:00"),
        ("before", "nobody"),
        ("format", "xml"),
        ("lable", "a"),
    ],
)
def test_a_bad_query_names_its_field(server, field, value):
    server.get("/v1/runs", **{field: value}).problem(400, field)


def test_csv_keeps_text_as_text(serve):
    server = serve()
    plain = ['a,"b"\r\nc', "it's; DROP TABLE runs; --", "%_*", "日本語"]
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"]
    records = [server.render(**SMALL, label=label).json() for label in plain + formulas]
    answer = server.get("/v1/runs", format="csv").ok()
    assert answer.headers["Content-Type"] == "text/csv; charset=utf-8"
    rows = list(csv.DictReader(io.StringIO(answer.body.decode(), newline="")))[::-1]
    assert [row["label"] for row in rows] == plain + ["'" + label for label in formulas]
    for row, record in zip(rows, records, strict=True):
        assert float(row["timing_ms.compute"]) == record["timing_ms"]["compute"]
        assert (row["checksum"], row["request.width"]) == (record["checksum"], "8")
        assert ids(server, label=record["label"]) == [record["id"]]
    more = server.get("/v1/runs", format="csv", limit=9).headers["Fractile-Next"]
    assert ids(server, before=more) == [records[0]["id"]]


def test_a_page_of_long_requests_ends_early(serve):
    server = serve("--quiet")
    digits = "0." + "3" * 60_000
    names = [f"r{number}" for number in range(80)]
    for name in names:
        server.render(**SMALL, id=name, re=digits, im=digits)
    found = list(pages(server))
    assert len(found) == 2
    assert found[0] + found[1] == names[::-1]


def test_progress_can_be_watched_and_the_run_cancelled(serve):
    server = serve()
    # The top rows escape at once, and the middle ones never do.
    view = {"re": "-0.2", "span": "0.1", "width": 16, "height": 16384, "engine": "single"}
    connection = start_endless(server, "watched", **view)
    wait_until(lambda: 0 < server.get("/v1/runs/watched").json()["progress"] < 1)

    cancelled = server.delete("/v1/runs/watched").ok().json()
    assert (cancelled["status"], cancelled["checksum"]) == ("cancelled", None)
    assert receive(connection).status != 200
    assert server.get("/v1/runs/watched").json()["status"] == "cancelled"
    assert server.render(**SMALL).json()["status"] == "done"


def test_a_disconnect_is_recorded_as_cancelled(serve):
    server = serve()
    start_endless(server, "left").close()
    wait_until(lambda: ids(server, status="cancelled") == ["left"])


def test_a_failure_is_recorded_with_its_cause(serve):
    server = serve("--max-seconds", 0.05)
    detail = server.post("/v1/render", {**ENDLESS, "id": "late"}).problem(504)
    (record,) = page(server, status="failed")["runs"]
    assert (record["id"], record["error"]) == ("late", detail)


def test_cancelling_an_ended_run_changes_nothing(server):
    record = server.render(**SMALL).json()
    assert server.delete(f"/v1/runs/{record['id']}").ok().json() == record
    assert server.get(f"/v1/runs/{record['id']}").ok().json() == record


def test_an_unknown_run_is_404(server):
    assert "nobody" in server.get("/v1/runs/nobody").problem(404)
    server.delete("/v1/runs/nobody").problem(404)
    server.get("/v1/runs/%FF%27").problem(404)
