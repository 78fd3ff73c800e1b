"""Jobs: runs that outlive their request, and the server's process."""

import contextlib
import io
import random
import resource
import sqlite3
import time

import pytest
from PIL import Image
from support import ASYNC, ENDLESS, SLOW, await_checkpoint, wait_until

SMALL = {"width": 96, "height": 64}


def status_of(server, name):
    return server.get(f"/v1/runs/{name}").ok().json()["status"]


def pixels(body):
    return Image.open(io.BytesIO(body)).tobytes()


def folders(server):
    return sorted((server.data_dir / "results").iterdir())


@pytest.mark.parametrize("format", ["png", "jpeg", "webp", "npy", "rgba", "iterations"])
def test_a_result_is_what_the_request_would_have_been_given(server, format):
    request = {**SMALL, "format": format, "re": "-0.75", "im": "0.1", "span": "0.01", "label": "x"}
    direct = server.render(**request)
    record = server.finish(server.submit(request))
    result = server.get(record["result"]["url"]).ok()
    same = pixels if format == "png" else bytes
    assert same(result.body) == same(direct.body)
    assert record["result"]["bytes"] == len(result.body)
    for name in "Content-Type", "Fractile-Size", "Fractile-Iterations", "Fractile-Precision":
        assert result.headers[name] == direct.headers[name]
    wanted = server.get("/v1/runs/" + direct.headers["Fractile-Run"]).json()
    for name in "kind", "label", "request", "checksum", "iterations_total", "precision":
        assert record[name] == wanted[name]
    assert record in server.get("/v1/runs", label="x").json()["runs"]


def test_a_job_for_its_record_alone(server):
    name = server.submit({**SMALL, "format": "json"})
    record = server.result(name).json()
    assert (record["id"], record["status"]) == (name, "done")
    assert record["checksum"] == server.render(**SMALL, format="json").json()["checksum"]


def test_every_kind_can_be_a_job(server):
    comparison = {"request": SMALL, "a": {"iterations": 20}, "b": {"iterations": 50}}
    answer = server.result(server.submit(comparison, "/v1/compare")).json()
    assert answer["differing"] == server.post("/v1/compare", comparison).json()["differing"] > 0

    benchmark = {"request": SMALL, "engines": ["single"], "repeats": 1, "format": "ndjson"}
    name = server.submit(benchmark, "/v1/benchmarks")
    assert b'"event":"done"' in server.result(name).body.splitlines()[-1]
    assert server.finish(name)["kind"] == "benchmark"

    video = {**SMALL, "span": "1", "seconds": 0.2, "format": "y4m"}
    frames = server.post("/v1/videos", video).ok().body
    assert server.result(server.submit(video, "/v1/videos")).body == frames

    place = {"re": "-1.75", "im": "0", "span": "0.1"}
    assert server.result(server.submit(place, "/v1/find")).json()["period"] == 3


@pytest.mark.parametrize(
    ("prefer", "status"),
    [
        ("Respond-Async", 202),
        ("wait=10, respond-async; x=1", 202),
        ("respond-asynchronously", 200),
        ('note="a, respond-async, \\" b, respond-async, c"', 200),
    ],
)
def test_the_preference_is_read_as_rfc_7240_has_it(server, prefer, status):
    assert server.post("/v1/render", SMALL, {"Prefer": prefer}).status == status


def test_a_preference_that_cannot_be_met_is_ignored(server, serve):
    server.get("/v1/render", ASYNC, **SMALL).ok()
    server.post("/v1/orbit", {"px": 0, "py": 0}, ASYNC).ok()
    server.post("/v1/render", SMALL, {**ASYNC, "Sec-Fetch-Site": "cross-site"}).ok()
    forgetful = serve("--no-history")
    forgetful.post("/v1/render", SMALL, ASYNC).ok()
    forgetful.get("/v1/runs/a/result").problem(404)


def test_a_bad_request_is_refused_and_not_stored(serve):
    server = serve("--results-mb", 1, "--max-memory-mb", 32)
    server.post("/v1/render", {"width": 0}, ASYNC).problem(400, "width")
    server.post("/v1/render", {"engine": "gpu"}, ASYNC).problem(422)
    server.post("/v1/videos", {**SMALL, "engine": "gpu", "format": "y4m"}, ASYNC).problem(422)
    server.post("/v1/compare", {"a": {}, "b": {"engine": "gpu"}}, ASYNC).problem(422)
    server.post("/v1/videos", {"fps": "x", "format": "y4m"}, ASYNC).problem(400, "fps")
    assert "--results-mb" in server.post("/v1/render", {"format": "rgba"}, ASYNC).problem(413)
    assert "--results-mb" in server.post(
        "/v1/videos", {**SMALL, "seconds": 9, "format": "y4m"}, ASYNC
    ).problem(413)
    server.post("/v1/render", {"format": "webp", "width": 9000}, ASYNC).problem(413)
    assert server.get("/v1/runs").json()["runs"] == []


def test_ranges_and_conditions(server):
    name = server.submit({**SMALL, "format": "rgba"})
    whole, url = server.result(name), f"/v1/runs/{name}/result"
    size, etag = len(whole.body), whole.headers["ETag"]
    for text, first, end in (("0-9", 0, 10), ("100-", 100, size), ("-7", size - 7, size)):
        part = server.get(url, {"Range": f"bytes={text}", "If-Range": etag})
        assert (part.status, part.body) == (206, whole.body[first:end])
        assert part.headers["Content-Range"] == f"bytes {first}-{end - 1}/{size}"
    assert server.get(url, {"Range": "bytes=5-" + "9" * 30}).body == whole.body[5:]
    for ignored in "bytes=9-1", "bytes=0-1,5-6", "rows=1-2", "bytes=", "bytes=-":
        assert server.get(url, {"Range": ignored}).ok().body == whole.body
    assert server.get(url, {"Range": "bytes=0-1", "If-Range": '"other"'}).ok().body == whole.body
    past = server.get(url, {"Range": f"bytes={size}-"})
    past.problem(416)
    assert past.headers["Content-Range"] == f"bytes */{size}"
    assert server.get(url, {"If-None-Match": etag}).status == 304
    assert server.request("HEAD", url).headers["Content-Length"] == str(size)


def test_a_client_may_send_a_job_again(serve, tmp_path):
    server = serve(directory=tmp_path)
    first = server.finish(server.submit({**SMALL, "id": "twice"}))
    server.stop()
    server = serve(directory=tmp_path)
    again = server.post("/v1/render", {"id": "twice", "height": "64"}, ASYNC, width=96)
    assert (again.status, again.json()) == (202, first)
    server.post("/v1/render", {"id": "twice", "width": 97}, ASYNC).problem(409, "id")
    server.post("/v1/render", {**SMALL, "id": "twice"}).problem(409, "id")
    assert len(server.get("/v1/runs").json()["runs"]) == 1


def test_a_cancelled_job_stays_cancelled_and_frees_its_id(serve, tmp_path):
    server = serve(directory=tmp_path)
    assert server.submit({**ENDLESS, "id": "a"}) == server.submit({**ENDLESS, "id": "a"})
    wait_until(lambda: status_of(server, "a") == "running")
    assert "unfinished" in server.get("/v1/runs/a/result").problem(409)
    server.delete("/v1/runs/a/result").problem(409)
    assert server.delete("/v1/runs/a").ok().json()["status"] == "cancelled"
    server.kill()
    server = serve(directory=tmp_path)
    assert (status_of(server, "a"), folders(server)) == ("cancelled", [])
    server.get("/v1/runs/a/result").problem(409)
    server.render(**SMALL, id="a")
    wait_until(lambda: server.get("/v1/runs/a/result").status == 404)


def test_a_job_outlasts_a_flood_of_renders_and_its_result_never_passes_to_another_run(serve):
    server = serve("--history-mb", 1)

    def flood(name, **fields):
        for number in range(4):  # more than an eighth of the history
            server.render(**SMALL, **fields, id=f"{name}{number}", re="0." + "3" * 60_000)
        wait_until(lambda: server.get(f"/v1/runs/{name}0").status == 404)

    body = server.result(server.submit({**SMALL, "id": "a"})).body
    flood("plain")
    assert server.result("a").body == body
    flood("labelled", label="many")
    server.render(**SMALL, id="a", palette="fire")
    server.get("/v1/runs/a/result").problem(404)


def test_results_are_freed_by_request_by_age_and_by_size(serve):
    server = serve("--results-mb", 1, "--results-hours", 0)
    request = {"width": 400, "height": 250, "format": "rgba"}
    records = [server.finish(server.submit(request)) for _ in range(3)]
    oldest, middle, newest = (record["result"]["url"] for record in records)
    assert records[0]["result"]["expires"] is None
    server.get(oldest).problem(410)
    assert server.delete(middle).status == server.delete(middle).status == 204
    server.get(middle).problem(410)
    assert "result" not in server.finish(records[1]["id"])
    server.get(newest).ok()
    assert len(folders(server)) == 1
    noise = {"width": 1200, "height": 900, "palette_scale": "log", "palette_period": 0.0001}
    assert "--results-mb" in server.finish(server.submit(noise), "failed")["error"]

    brief = serve("--results-hours", 0.0001)
    name = brief.submit(SMALL)
    wait_until(lambda: brief.get(f"/v1/runs/{name}/result").status == 410 and not folders(brief))


def test_results_need_the_token(serve, tmp_path):
    (tmp_path / "token").write_text("secret")
    server = serve("--token-file", tmp_path / "token", "--public-tiles")
    token = {"Authorization": "Bearer secret"}
    server.post("/v1/render", SMALL, ASYNC).problem(401)
    url = server.post("/v1/render", SMALL, ASYNC | token).headers["Location"] + "/result"
    wait_until(lambda: server.get(url, token).status == 200)
    server.get(url).problem(401)
    server.delete(url).problem(401)


def test_a_job_has_its_own_time_limit(serve):
    server = serve("--max-seconds", 0.01, "--max-job-seconds", 0.3)
    record = server.finish(server.submit(ENDLESS), "failed")
    assert "--max-job-seconds" in record["error"]
    assert record["timing_ms"]["total"] >= 290


def test_jobs_queue_and_give_way(serve):
    server = serve("--threads", 1, "--max-queue", 6)
    names = [server.submit(ENDLESS) for _ in range(6)]
    server.post("/v1/render", ENDLESS, ASYNC).problem(503)
    wanted = ["running"] * 4 + ["queued"] * 2
    wait_until(lambda: [status_of(server, name) for name in names] == wanted)
    server.get("/v1/tiles/0/0/0.png").ok()
    server.render(**SMALL)
    server.delete(f"/v1/runs/{names[0]}")
    wait_until(lambda: status_of(server, names[4]) == "running")


def test_a_job_waits_for_room(serve):
    server = serve("--max-queue", 1)
    with contextlib.closing(server.send("POST", "/v1/render", {**ENDLESS, "id": "full"})):
        wait_until(lambda: server.get("/v1/runs/full").status == 200)
        name = server.submit(SMALL)
        wait_until(lambda: status_of(server, name) == "running")
        server.delete("/v1/runs/full")
    result = server.result(name)
    assert result.headers.get_all("Fractile-Run") == [name]
    assert pixels(result.body) == pixels(server.render(**SMALL).body)


@pytest.fixture(scope="module")
def unbroken(server):
    return server.render(**SLOW, format="rgba")


@pytest.mark.parametrize("format", ["png", "jpeg", "webp"])
def test_a_job_survives_being_killed_at_random(serve, server, tmp_path, unbroken, format):
    chance = random.Random(format)
    victim = serve(directory=tmp_path)
    name = victim.submit({**SLOW, "format": format, "quality": 100})
    for end in "kill", "stop", "kill":
        with contextlib.suppress(AssertionError):  # on a fast host it may have ended
            await_checkpoint(victim.data_dir, timeout=1, another=True)
        time.sleep(chance.uniform(0, 0.15))
        getattr(victim, end)()
        victim = serve(directory=tmp_path)
    record, result = victim.finish(name), victim.result(name).body
    wanted = server.get("/v1/runs/" + unbroken.headers["Fractile-Run"]).json()
    assert [record[key] == wanted[key] for key in ("checksum", "iterations_total")] == [True] * 2
    if format == "jpeg":
        assert pixels(result) == pixels(server.render(**SLOW, format=format, quality=100).body)
    else:
        assert Image.open(io.BytesIO(result)).convert("RGBA").tobytes() == unbroken.body
    assert [file.name for file in folders(victim)[0].iterdir()] == ["output"]


@pytest.mark.parametrize("damaged", [False, True])
def test_finished_rows_are_not_drawn_again(serve, tmp_path, unbroken, damaged):
    """A byte that is changed on the disk shows whether its row was kept."""
    server = serve(directory=tmp_path)
    name = server.submit({**SLOW, "format": "rgba"})
    checkpoint = await_checkpoint(server.data_dir)
    assert wait_until(lambda: server.get(f"/v1/runs/{name}").json()["eta_seconds"]) > 0
    server.kill()
    with checkpoint.with_name("output").open("r+b") as output:
        output.write(b"mark")
    if damaged:
        checkpoint.write_bytes(checkpoint.read_bytes()[:-1])
    result = serve(directory=tmp_path).result(name).body
    assert result == (unbroken.body if damaged else b"mark" + unbroken.body[4:])


def test_a_reference_orbit_goes_on_from_its_journal(serve, tmp_path):
    """The orbit of the cusp never ends. A save adds to its file; a new start would replace it."""
    server = serve(directory=tmp_path)
    name = server.submit({**SMALL, "re": "0.25", "span": "1e-9000", "iterations": 100_000_000})
    journal = wait_until(lambda: next(server.data_dir.rglob("orbit"), None), 20)
    wait_until(lambda: journal.stat().st_size > 0)
    time.sleep(0.5)
    server.kill()
    saved = journal.read_bytes()
    server = serve(directory=tmp_path)
    wait_until(lambda: journal.stat().st_size > len(saved), 20)
    assert journal.read_bytes().startswith(saved[:4096])
    server.delete(f"/v1/runs/{name}").ok()
    wait_until(lambda: not folders(server))


def test_a_job_that_keeps_killing_the_server_is_given_up(serve, tmp_path):
    server = serve(directory=tmp_path)
    name = server.submit(ENDLESS)
    for end in ["stop"] * 5 + ["kill"] * 5:
        wait_until(lambda server=server: status_of(server, name) == "running")
        getattr(server, end)()
        server = serve(directory=tmp_path)
    assert "5 times" in server.finish(name, "failed")["error"]


def test_another_server_on_the_folder_takes_a_job_over(serve, tmp_path):
    first, second = serve(directory=tmp_path), serve(directory=tmp_path)
    first.submit({**ENDLESS, "id": "shared"})
    second.post("/v1/render", {"id": "shared"}, ASYNC).problem(409)
    first.stop()
    wait_until(lambda: second.get("/v1/runs/shared").json().get("status") == "running")


@pytest.mark.parametrize("room", [0, 1 << 20])
def test_a_full_disk_is_a_clear_failure(serve, room):
    server = serve()
    name = server.submit({**SLOW, "format": "npy"})
    await_checkpoint(server.data_dir)
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, unlimited))
    assert "the disk" in server.finish(name, "failed")["error"]
    server.get(f"/v1/runs/{name}/result").problem(409)
    wait_until(lambda: not folders(server))
    if not room:
        server.post("/v1/render", SMALL, ASYNC).problem(503)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    server.result(server.submit(SMALL))
    server.finish(name, "failed")


def test_damage_to_a_stored_job_or_result_is_not_served(serve, tmp_path):
    server = serve(directory=tmp_path)
    done, unfinished = server.finish(server.submit(SMALL)), server.submit(ENDLESS)
    server.stop()
    (folders(server)[0] / "output").write_bytes(b"cut short")
    (server.data_dir / "results/99").mkdir()
    with contextlib.closing(sqlite3.connect(server.data_dir / "history.db")) as db:
        db.executescript("UPDATE jobs SET parameters = '{' WHERE parameters IS NOT NULL")
    server = serve(directory=tmp_path)
    server.get(done["result"]["url"]).problem(410)
    assert "cannot be read" in server.finish(unfinished, "failed")["error"]
    wait_until(lambda: len(folders(server)) == 1)
