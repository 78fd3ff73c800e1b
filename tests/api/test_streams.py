"""Long work: streams, progress, cancellation and time limits."""

import http.client

import pytest
from support import ENDLESS, content, receive, wait_until

POSTER = {"width": 16384, "height": 16384, "iterations": 20, "format": "rgba", "stream": True}


def status_of(server, run):
    answer = server.get(f"/v1/runs/{run}")
    return answer.json()["status"] if answer.status == 200 else None


@pytest.mark.parametrize("kind", ["png", "rgba", "iterations"])
def test_a_stream_has_the_same_bytes(server, kind):
    view = {"width": 1500, "height": 1100, "iterations": 30, "format": kind, "engine": "cpu"}
    streamed = server.render(**view, stream=True)
    assert streamed.headers["Transfer-Encoding"] == "chunked"
    assert content(streamed.body) == content(server.render(**view).body)
    record = server.get("/v1/runs/" + streamed.headers["Fractile-Run"]).ok().json()
    assert record["status"] == "done" and record["timing_ms"]["compute"] > 0


def test_a_picture_of_very_many_bands_is_the_same_unstreamed(server):
    view = {"width": 16384, "height": 4400, "span": "900", "iterations": 2, "engine": "cpu"}
    assert content(server.render(**view).body) == content(server.render(**view, stream=True).body)


def test_a_stalled_reader_holds_up_only_itself(serve):
    server = serve("--threads", 1)
    stalled = server.send("POST", "/v1/render", {**POSTER, "id": "poster"})
    assert len(stalled.getresponse().read(1000)) == 1000
    server.render(width=600, height=600)
    record = server.get("/v1/runs/poster").json()
    assert record["status"] == "running" and 0 < record["progress"] < 0.25
    stalled.close()


@pytest.mark.parametrize("stream", [False, True])
def test_leaving_cancels(serve, stream):
    server = serve("--threads", 1)
    client = server.send("POST", "/v1/render", {**ENDLESS, "id": "left", "stream": stream})
    wait_until(lambda: status_of(server, "left") == "running")
    client.close()
    wait_until(lambda: status_of(server, "left") == "cancelled")
    server.render(width=8, height=8)


def test_a_named_run_is_unique_and_can_be_cancelled(serve):
    server = serve("--threads", 1)
    client = server.send("POST", "/v1/render", {**ENDLESS, "id": "mine"})
    wait_until(lambda: status_of(server, "mine") == "running")
    server.post("/v1/render", {"id": "mine"}).problem(409, "id")
    assert server.delete("/v1/runs/mine").ok().json()["status"] == "cancelled"
    answer = receive(client)
    assert (answer.status, answer.json()["type"]) == (409, "urn:fractile:cancelled")
    server.render(id="mine", width=8, height=8)
    assert status_of(server, "mine") == "done"
    server.post("/v1/render", {"id": "mine"}).problem(409, "id")


def test_a_stream_sends_its_headers_first_and_is_cut_if_it_fails(serve):
    server = serve("--threads", 1)
    client = server.send("POST", "/v1/render", {**ENDLESS, "stream": True})
    answer = client.getresponse()
    assert answer.status == 200
    server.delete("/v1/runs/" + answer.headers["Fractile-Run"]).ok()
    with pytest.raises((http.client.IncompleteRead, ConnectionError)):
        answer.read()
    client.close()


def test_the_time_limit(serve):
    server = serve("--threads", 1, "--max-seconds", 0.1)
    server.post("/v1/render", {**ENDLESS, "id": "late"}).problem(504)
    assert status_of(server, "late") == "failed"


def test_a_record_says_why_its_run_was_cancelled(serve, tmp_path):
    server = serve("--threads", 1, "--grace-seconds", 0, directory=tmp_path)
    causes = ["disconnected", "DELETE", "stopping"]
    clients = [server.send("POST", "/v1/render", {**ENDLESS, "id": cause}) for cause in causes]
    wait_until(lambda: all(status_of(server, cause) for cause in causes))
    clients[0].close()
    wait_until(lambda: status_of(server, "disconnected") == "cancelled")
    server.delete("/v1/runs/DELETE").ok()
    server.stop()
    records = serve(directory=tmp_path).get("/v1/runs", status="cancelled").json()["runs"]
    assert {r["id"]: [c for c in causes if c in r["error"]] for r in records} == {
        cause: [cause] for cause in causes
    }
    for client in clients:
        client.close()


def test_compute_seconds_grow_during_a_render(serve):
    server = serve("--threads", 1)
    client = server.send("POST", "/v1/render", ENDLESS)
    earlier = wait_until(lambda: server.metric("fractile_compute_seconds_total"))
    wait_until(lambda: server.metric("fractile_compute_seconds_total") > earlier + 0.1)
    client.close()


def test_no_number_of_long_runs_holds_up_a_quick_one(serve):
    server = serve("--threads", 1)
    small = {**ENDLESS, "width": 8, "height": 8}
    long_runs = {
        "/v1/compare": {"request": small},
        "/v1/benchmarks": {"request": small},
        "/v1/orbit": {**small, "px": 0, "py": 0},
    }
    clients = [server.send("POST", *run) for run in long_runs.items() for _ in range(8)]
    wait_until(lambda: server.metric("fractile_jobs_queued", "fractile_jobs_running") == 32)
    server.post("/v1/formulas/check", {"formula": "z^3 + c"}).ok()
    server.get("/v1/orbit", px=0, py=0).ok()
    server.post("/v1/compare", {"request": {"width": 8, "height": 8}}).ok()
    for client in clients:
        client.close()
