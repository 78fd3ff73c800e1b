"""The viewer's files. tests/browser/ tests what they do."""

import pytest


def test_a_browser_revalidates_the_page(server):
    page = server.get("/").ok()
    assert page.headers["Content-Type"].startswith("text/html")
    assert page.headers["Cache-Control"] == "no-cache"
    assert server.get("/", {"If-None-Match": page.headers["ETag"]}).status == 304
    assert server.get("/viewer/main.js", {"If-None-Match": page.headers["ETag"]}).status == 200


@pytest.mark.parametrize("library", ["leaflet", "uplot"])
def test_each_library_comes_with_its_licence(server, library):
    assert b"Copyright" in server.get(f"/viewer/{library}/LICENSE").ok().body


@pytest.mark.parametrize("name", ["missing.js", "map", "../openapi.yaml"])
def test_only_embedded_files_are_served(server, name):
    server.get(f"/viewer/{name}").problem(404)


def test_the_palettes_on_offer_all_render(server):
    names = [palette["name"] for palette in server.get("/viewer/config.json").json()["palettes"]]
    pictures = {server.render(width=16, height=16, palette=name).body for name in names}
    assert len(pictures) == len(names) >= 6
