"""openapi.yaml and the manual say what the program does."""

import re
import subprocess

import pytest
from contract import SPEC
from support import ROOT, run

FIELDS = SPEC["components"]["schemas"]["Request"]["properties"]


def missing_from(page, names):
    text = (ROOT / "docs" / page).read_text()
    return [name for name in names if name not in text]


def flags_of(command):
    """Each flag in --help, with the default that ends its line."""
    lines = re.findall(
        r"^  --([\w-]+) .*?(?:\((\S+)\))?$", run(command, "--help").stdout.decode(), re.M
    )
    return dict(lines)


def test_a_standard_validator_accepts_it():
    script = "require('@apidevtools/swagger-parser').validate('openapi.yaml')"
    subprocess.run(["node", "-e", script], cwd=ROOT, check=True)


def test_the_server_gives_this_file(server):
    assert server.get("/openapi.yaml").ok().body == (ROOT / "openapi.yaml").read_bytes()


def test_it_has_the_programs_fields_and_defaults():
    flags = {name.replace("-", "_"): default for name, default in flags_of("render").items()}
    assert list(flags) == ["output", "resume", "entry", "palette_entry", "colors", *FIELDS]
    for name, schema in FIELDS.items():
        if "default" in schema:
            assert flags[name] == str(schema["default"]).lower(), name


@pytest.mark.parametrize("name", [name for name, schema in FIELDS.items() if "enum" in schema])
def test_it_has_the_programs_choices(server, name):
    offered = server.post("/v1/render", {name: "?"}).problem(400, name)
    assert re.split(", | or ", re.search("must be (.*), not", offered)[1]) == FIELDS[name]["enum"]


@pytest.mark.parametrize("name", [name for name, schema in FIELDS.items() if "maximum" in schema])
def test_it_has_the_programs_ranges(server, name):
    low, high = FIELDS[name]["minimum"], FIELDS[name]["maximum"]
    base = {"re": "9", "crop": "0,0,1,1", "engine": "cpu", "palette_scale": "log"}
    if name == "iterations":
        base["precision"] = "deep"
    answers = [server.post("/v1/render", {**base, name: n}) for n in (low - 1, low, high, high + 1)]
    assert [answer.status == 200 for answer in answers] == [False, True, True, False]


def test_it_has_the_programs_methods(server):
    for template, item in SPEC["paths"].items():
        allowed = server.request("OPTIONS", re.sub(r"{\w+}", "0", template)).headers["Allow"]
        described = {method.upper() for method in item} - {"PARAMETERS"}
        assert set(allowed.split(", ")) - {"HEAD", "OPTIONS"} == described, template


def test_the_manual_names_every_field_and_route():
    routes = [path.removesuffix(".{format}") for path in SPEC["paths"]]
    assert missing_from("api.md", [f"`{name}`" for name in FIELDS] + routes) == []


def test_the_manual_names_every_option_of_the_server():
    assert missing_from("server.md", [f"`--{flag}`" for flag in flags_of("serve")]) == []


def test_the_manual_names_every_command():
    commands = re.findall(r"^  (\w+)  ", run("--help").stdout.decode(), re.M)
    assert "render" in commands
    assert missing_from("command-line.md", [f"`fractile {name}`" for name in commands]) == []
