"""What the history keeps, across restarts, crashes, floods and a full disk."""

import contextlib
import csv
import http.client
import io
import os
import resource
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest
from support import ENDLESS, FRACTILE, TIMEOUT, receive, run, wait_until

SMALL = {"width": 8, "height": 8, "format": "json"}
VERSION_1 = (Path(__file__).parent / "history_v1.sql").read_text()


def listed(server, **query):
    return server.get("/v1/runs", **query).ok().json()["runs"]


def ids(server, **query):
    return [record["id"] for record in listed(server, **query)]


def sql(path, script):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def query(directory, statement):
    with contextlib.closing(sqlite3.connect(directory / "data/history.db")) as db:
        return db.execute(statement).fetchall()


def flood(server, count, path="/v1/tiles/3/0/0.rgba?iterations=2"):
    """Tiles that no cache can answer, on one connection."""
    with contextlib.closing(http.client.HTTPConnection(server.host, server.port)) as connection:
        for number in range(count):
            connection.request("GET", f"{path}&palette_period={number + 1}")
            answer = connection.getresponse()
            assert answer.status == 200, answer.read()
            answer.read()


def test_a_restart_keeps_every_field_and_the_names_taken(serve, tmp_path):
    first = serve("--host-name", "gpu-3", directory=tmp_path)
    record = first.render(**SMALL, id="kept", label="naïve", span="1e-9", precision="f32").json()
    assert (record["host"], record["warnings"]) == ("gpu-3", ["precision_exhausted"])
    first.stop()

    second = serve("--host-name", "gpu-4", directory=tmp_path)
    assert second.get("/v1/runs/kept").ok().json() == record
    second.post("/v1/render", {**SMALL, "id": "kept"}).problem(409)
    second.render(**SMALL, id="new")
    assert ids(second) == ["new", "kept"]
    assert ids(second, host="gpu-3") == ["kept"]


def test_the_default_folder_is_the_xdg_state_folder(tmp_path):
    command = [FRACTILE, "serve", "--port", "0", "--no-opencl"]
    env = {**os.environ, "XDG_STATE_HOME": str(tmp_path / "not/yet")}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.terminate()
    assert (tmp_path / "not/yet/fractile/history.db").exists()


def test_kill_9_loses_at_most_the_last_second(serve, tmp_path):
    """A stalled machine can only make a write late, so one of several tries in time is proof."""
    first = serve(directory=tmp_path)

    def written_in_time():
        name = first.render(**SMALL).json()["id"]
        answered = time.monotonic()
        while (name,) not in query(tmp_path, "SELECT id FROM runs"):
            assert time.monotonic() < answered + TIMEOUT
            first.render(**SMALL)  # steady work must not put the write off
            time.sleep(0.02)
        return time.monotonic() < answered + 1 and name

    name = wait_until(written_in_time)
    first.kill()
    serve(directory=tmp_path).get(f"/v1/runs/{name}").ok()


def test_two_servers_share_a_folder(serve, tmp_path):
    servers = [serve("--host-name", name, directory=tmp_path) for name in "ab"]
    made = {server.render(**SMALL).json()["id"] for _ in range(10) for server in servers}
    for server in servers:
        wait_until(lambda server=server: set(ids(server)) == made)


def test_a_file_of_version_1_is_read(serve, tmp_path):
    (tmp_path / "data").mkdir()
    sql(tmp_path / "data/history.db", VERSION_1)
    server = serve(directory=tmp_path)
    server.render(**SMALL, id="today")
    assert server.get("/v1/runs/poster").ok().json() == {
        "id": "poster",
        "kind": "render",
        "host": "gpu-3",
        "fingerprint": "00000000000000ff",
        "started": "2020-09-13T12:26:40.123Z",
        "status": "done",
        "progress": 1,
        "label": "for the hall",
        "request": {"re": "-0.5", "width": 64},
        "request_hash": "23195070c4daa631",  # which no release may change
        "warmup": False,
        "release": None,
        "driver": None,
        "render_version": 1,
        "engine": "opencl:0",
        "device": "A card",
        "threads": 0,
        "precision": "f64",
        "reason": "requested",
        "timing_ms": {
            "queue": 1,
            "compile": 2,
            "compute": 3,
            "transfer": 0.5,
            "encode": 4,
            "total": 10,
        },
        "iterations_total": 12345,
        "checksum": "fffffffffffffffe",
        "warnings": ["precision_exhausted"],
        "error": None,
    }
    assert ids(server) == ["today", "dropped", "poster"]
    assert ids(server, engine="opencl", label="for the hall") == ["poster"]
    (dropped,) = listed(server, status="cancelled", kind="tile")
    assert (dropped["error"], dropped["progress"]) == ("the run was cancelled", 0.25)


def test_a_migrated_file_has_the_schema_of_a_new_one(serve, tmp_path):
    """So a change of schema cannot be made without a migration."""
    (tmp_path / "old/data").mkdir(parents=True)
    sql(tmp_path / "old/data/history.db", VERSION_1)
    schemas = []
    for directory in tmp_path / "old", tmp_path / "new":
        serve(directory=directory).stop()
        texts = query(directory, "SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY name")
        version = query(directory, "PRAGMA user_version")
        schemas.append((version, ["".join(text.split()) for (text,) in texts]))
    assert schemas[0] == schemas[1]


def newer(path):
    sql(path, VERSION_1 + "PRAGMA journal_mode = WAL; PRAGMA user_version = 999;")


def newer_and_crashed(path):
    """The version is only in the log, which opening and closing the file would fold into it."""
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript(VERSION_1 + "PRAGMA journal_mode = WAL; PRAGMA user_version = 999;")
        files = {file: file.read_bytes() for file in path.parent.iterdir()}
    for file, content in files.items():
        file.write_bytes(content)


def foreign(path):
    sql(path, "CREATE TABLE recipes (name)")


def text(path):
    path.write_text("Dear diary,\n" * 500)


def truncated(path):
    sql(path, VERSION_1)
    os.truncate(path, path.stat().st_size // 2)


def overwritten(path):
    sql(path, VERSION_1)
    content = path.read_bytes()
    path.write_bytes(content[:12288] + b"\xa5" * 4096 + content[16384:])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (newer, "newer release"),
        (newer_and_crashed, "newer release"),
        (foreign, "another program"),
        (text, "corrupt"),
        (truncated, "corrupt"),
        (overwritten, "corrupt"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_untouched(tmp_path, spoil, cause):
    def contents():  # but for SQLite's scratch index of the log
        return {f.name: f.read_bytes() for f in tmp_path.iterdir() if not f.name.endswith("-shm")}

    spoil(tmp_path / "history.db")
    before = contents()
    result = run("serve", "--port", 0, "--no-opencl", "--data-dir", tmp_path)
    assert result.returncode == 1
    assert cause in result.stderr.decode()
    assert str(tmp_path / "history.db") in result.stderr.decode()
    assert contents() == before


def test_a_folder_that_cannot_be_made_says_what_to_do(tmp_path):
    (tmp_path / "file").touch()
    result = run("serve", "--port", 0, "--no-opencl", "--data-dir", tmp_path / "file/data")
    assert result.returncode == 1
    assert b"--data-dir" in result.stderr


def test_a_full_disk_costs_history_and_not_renders(serve, tmp_path):
    server = serve("--quiet", directory=tmp_path)
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (4096, unlimited))
    server.render(**SMALL, id="early")
    wait_until(lambda: "cannot use the history" in server.log())
    server.render(**SMALL, id="late")
    assert ids(server) == ["late", "early"]
    assert query(tmp_path, "SELECT id FROM runs") == []

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    wait_until(lambda: "written again" in server.log())
    assert query(tmp_path, "SELECT id FROM runs ORDER BY started_us") == [("early",), ("late",)]


def test_a_server_starts_on_a_full_disk(serve, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2048, limits[1]))
    try:
        server = serve("--quiet", directory=tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    wait_until(lambda: "cannot use the history" in server.log())
    server.render(**SMALL, id="waited")
    assert ids(server) == ["waited"]

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
    server.stop()
    assert query(tmp_path, "SELECT id FROM runs") == [("waited",)]


def test_a_flood_of_tiles_pushes_out_only_tiles(serve, tmp_path):
    server = serve("--history-mb", 1, "--quiet", directory=tmp_path)
    server.render(**SMALL, id="labelled", label="keep")
    server.render(**SMALL, id="plain")
    server.get("/v1/tiles/0/0/0.png", id="labelled-tile", label="keep").ok()
    server.get("/v1/tiles/1/0/0.png", id="first-tile").ok()
    server.post("/v1/benchmarks", {"request": SMALL, "engines": ["single"], "repeats": 1}).ok()
    flood(server, 1000)
    server.get("/v1/tiles/1/0/1.png", id="last-tile").ok()
    server.stop()

    server = serve("--history-mb", 1, directory=tmp_path)
    tiles = ids(server, kind="tile", limit=1000)
    assert 300 < len(tiles) < 1000
    assert (tiles[0], tiles[-1]) == ("last-tile", "labelled-tile")
    assert "first-tile" not in tiles
    assert ids(server, kind="render") == ["plain", "labelled"]
    assert len(ids(server, kind="benchmark")) == 2


def test_long_requests_are_bounded_in_bytes(serve, tmp_path):
    server = serve("--history-mb", 8, "--quiet", directory=tmp_path)
    for number in range(60):
        server.render(**SMALL, id=f"r{number}", re="0." + "3" * 60_000)
    server.stop()
    kept = [name for (name,) in query(tmp_path, "SELECT id FROM runs ORDER BY started_us")]
    assert kept == [f"r{number}" for number in range(60 - 17, 60)]  # an eighth of 8 MiB
    assert query(tmp_path, "SELECT sum(bytes) FROM facets") == query(
        tmp_path, "SELECT sum(size) FROM runs"
    )


def test_without_history_only_live_runs_are_known(serve):
    server = serve("--no-history")
    server.render(**SMALL, id="gone")
    assert "no history" in server.get("/v1/runs/gone").problem(404)
    assert ids(server) == []
    assert not (server.data_dir / "history.db").exists()


def start_endless(server, name):
    connection = server.send("POST", "/v1/render", {**ENDLESS, **SMALL, "id": name})
    wait_until(lambda: server.get(f"/v1/runs/{name}").status == 200)
    return contextlib.closing(connection)


def test_of_two_servers_on_a_folder_one_accepts_an_id(serve, tmp_path):
    servers = [serve(directory=tmp_path) for _ in range(2)]
    for number in range(30):
        sent = [each.send("POST", "/v1/render", {**SMALL, "id": f"r{number}"}) for each in servers]
        assert sorted(receive(connection).status for connection in sent) == [200, 409]
    wait_until(lambda: query(tmp_path, "SELECT count(*) FROM runs") == [(30,)])
    for server in servers:
        server.post("/v1/render", {**SMALL, "id": "r0"}).problem(409, "id")


def test_a_killed_server_holds_no_id(serve, tmp_path):
    first, second = serve(directory=tmp_path), serve(directory=tmp_path)
    with start_endless(first, "poster"):
        second.post("/v1/render", {**SMALL, "id": "poster"}).problem(409, "id")
        first.kill()
    second.render(**SMALL, id="poster")


@pytest.mark.parametrize("elsewhere", [False, True])
def test_the_id_of_a_cancelled_run_can_be_used_again(serve, tmp_path, elsewhere):
    first = serve(directory=tmp_path)
    second = serve(directory=tmp_path) if elsewhere else first
    with start_endless(first, "poster") as connection:
        first.delete("/v1/runs/poster").ok()
        receive(connection).problem(409)
    wait_until(lambda: second.post("/v1/render", {**SMALL, "id": "poster"}).status == 200)
    first.post("/v1/render", {**SMALL, "id": "poster"}).problem(409, "id")
    wait_until(lambda: [record["status"] for record in listed(first)] == ["done", "cancelled"])
    assert second.get("/v1/runs/poster").ok().json()["status"] == "done"


def test_an_id_is_free_after_a_refusal_or_a_failure(serve, tmp_path):
    first, second = serve("--max-seconds", 0.05, directory=tmp_path), serve(directory=tmp_path)
    first.post("/v1/render", {**SMALL, "id": "refused", "engine": "opencl"}).problem(422)
    first.post("/v1/render", {**ENDLESS, **SMALL, "id": "late"}).problem(504)
    for name in "refused", "late":
        body = {**SMALL, "id": name}
        wait_until(lambda body=body: second.post("/v1/render", body).status == 200)


DAMAGE = ["CAST(x'7b22ff' AS TEXT)", "'{\"re\":'", "'[1]'", "''", "x'00ff'", "9e999", "-1e308"]


def test_a_damaged_row_spoils_no_other(serve, tmp_path):
    (tmp_path / "data").mkdir()
    path = tmp_path / "data/history.db"
    sql(path, VERSION_1)
    server = serve(directory=tmp_path)
    sound = server.get("/v1/runs/dropped").ok().json()
    for table in "runs", "facets":
        for (column,) in query(tmp_path, f"SELECT name FROM pragma_table_info('{table}')"):
            for value in [] if column in ("started_us", "facet") else DAMAGE:
                sql(path, f"UPDATE {table} SET {column} = {value} WHERE facet = 1")
                answer = receive(server.send("GET", "/v1/runs")).ok().json()
                assert (len(answer["runs"]), answer["runs"][0]) == (2, sound), (column, value)
                table_text = server.get("/v1/runs", format="csv").ok().body.decode()
                assert len(list(csv.reader(io.StringIO(table_text)))) == 3


def test_a_damaged_row_gives_what_is_left_of_it(serve, tmp_path):
    (tmp_path / "data").mkdir()
    damage = "UPDATE runs SET request = '{', total_ms = 9e999; UPDATE facets SET status = 'gone'"
    sql(tmp_path / "data/history.db", VERSION_1 + damage)
    record = serve(directory=tmp_path).get("/v1/runs/poster").ok().json()
    assert (record["request"], record["status"], record["label"]) == ({}, "failed", "for the hall")
    assert (record["timing_ms"]["total"], record["timing_ms"]["compute"]) == (0, 3)


def test_a_requests_hash_finds_the_runs_of_one_picture(serve, tmp_path):
    server = serve(directory=tmp_path)
    view = {"width": 16, "height": 16, "format": "json"}
    first = server.render(**view).json()
    same = [{"engine": "single", "label": "x"}, {"iterations": first["request"]["iterations"]}]
    others = [{"width": 17}, {"height": 17}, {"re": "0"}, {"precision": "f64"}, {"jitter": True}]
    ids = [server.render(**view | change).json()["id"] for change in same]
    hashes = {server.render(**view | change).json()["request_hash"] for change in others}
    assert len(hashes | {first["request_hash"]}) == len(others) + 1
    assert first["driver"] == server.get("/v1/devices").json()["devices"][0]["driver"]

    def found(server, **query):
        answer = server.get("/v1/runs", request_hash=first["request_hash"].upper(), **query)
        return answer.ok().json()["runs"][::-1]

    waiting = found(server)
    assert [run["id"] for run in waiting] == [first["id"], *ids]
    server.stop()
    server = serve(directory=tmp_path)
    assert found(server) == found(server, warmup="no") == waiting
    assert found(server, label="x") == waiting[1:2]
    assert found(server, warmup="true") == []
    server.get("/v1/runs", request_hash="abc").problem(400, "request_hash")
