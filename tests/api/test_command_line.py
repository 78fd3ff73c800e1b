"""fractile render, devices, --help and --version."""

import json
import os
import pty
import resource
import signal
import subprocess

import pytest
from support import ENDLESS, FRACTILE, content, run, wait_until

SMALL = ["--width", "40", "--height", "30", "--engine", "cpu"]


def test_render_gives_the_servers_bytes(server, tmp_path):
    flags = ["--re", "-0.75", "--escape-radius=2", "--flip", "--shortcuts", "false"]
    result = run("render", *SMALL, *flags, "-o", tmp_path / "out.png")
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    fields = {"re": "-0.75", "escape_radius": 2, "flip": True, "shortcuts": False}
    expected = content(server.render(width=40, height=30, **fields).body)
    assert content((tmp_path / "out.png").read_bytes()) == expected
    assert content(run("render", *SMALL, *flags, "-o", "-").stdout) == expected
    assert os.listdir(tmp_path) == ["out.png"]


def test_flags_beat_the_file_and_the_ending_names_the_format(tmp_path):
    (tmp_path / "view.json").write_text('{"re": "0.25", "span_y": "1", "width": 9}')
    run(
        "render", "--flip", tmp_path / "view.json", *SMALL, "--span", 2, "-o", tmp_path / "run.json"
    )
    request = json.loads((tmp_path / "run.json").read_text())["request"]
    assert [request[k] for k in ("re", "span", "span_y", "width")] == ["0.25", "2", None, 40]


def test_a_runs_record_renders_as_the_picture(tmp_path):
    run("render", *SMALL, "-o", "run.json", cwd=tmp_path)
    run("render", "run.json", "-o", "again.png", cwd=tmp_path)
    run("render", "run.json", "--format", "rgba", "-o", "raw.png", cwd=tmp_path)
    direct = run("render", *SMALL, "-o", "-")
    assert content((tmp_path / "again.png").read_bytes()) == content(direct.stdout)
    assert (tmp_path / "raw.png").stat().st_size == 40 * 30 * 4


@pytest.mark.parametrize("name", ["out.GIF", "x.exr", "x.par", "a.png.gz", "x.mp4"])
def test_an_ending_that_it_cannot_write(tmp_path, name):
    result = run("render", *SMALL, "-o", tmp_path / name)
    assert result.returncode == 2 and b".png" in result.stderr
    assert not os.listdir(tmp_path)
    run("render", *SMALL, "--format", "rgba", "-o", tmp_path / name)
    assert (tmp_path / name).stat().st_size == 40 * 30 * 4


@pytest.mark.parametrize(
    "name",
    ["out", "OUT.PNG", ".out", "a.png.tmp", "f.001", "z1.5e10", "tmp.k3JxWq", "n" * 251 + ".png"],
    ids=lambda name: name[-12:],
)
def test_names_that_get_a_png(tmp_path, name):
    (tmp_path / "v1.d").mkdir()
    assert run("render", *SMALL, "-o", f"./v1.d/{name}", cwd=tmp_path).returncode == 0
    assert [(p.name, p.read_bytes()[1:4]) for p in tmp_path.glob("*/*")] == [(name, b"PNG")]


def test_a_device_and_bare_counts_take_any_name(tmp_path):
    assert run("render", *SMALL, "-o", "/dev/stdout").stdout[1:4] == b"PNG"
    run("render", *SMALL, "-", "-o", tmp_path / "a.u32", input=b'{"format": "iterations"}')
    assert (tmp_path / "a.u32").stat().st_size == 40 * 30 * 4


def test_the_longest_path_is_written_and_too_long_a_name_fails_at_once(tmp_path):
    assert run("render", *SMALL, "-o", "./" * 2045 + "a.png", cwd=tmp_path).returncode == 0
    flags = [f"--{name}={value}" for name, value in ENDLESS.items()]
    result = run("render", *SMALL, *flags, "-o", "n" * 256, cwd=tmp_path)
    assert result.returncode == 1 and b"too long" in result.stderr
    assert os.listdir(tmp_path) == ["a.png"]


def test_our_png_renders_again_at_another_size(tmp_path):
    run("render", *SMALL, "--re", "-1.25", "--span", "0.5", "-o", tmp_path / "a.png")
    again = run("render", tmp_path / "a.png", "--width", 80, "--engine", "cpu", "-o", "-")
    direct = run("render", *SMALL, "--re=-1.25", "--span=0.5", "--width=80", "-o", "-")
    assert direct.stdout and content(again.stdout) == content(direct.stdout)


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["--widht", "3"], 2, '"width"'),
        (["--width", "0"], 2, "width"),
        (["--width", "1e9"], 2, "width"),
        (["--span", "1", "--span-y", "1"], 2, "not both"),
        (["--formula", "z^^2"], 2, "column 3"),
        (["missing.kfr"], 2, "missing.kfr"),
        (["--engine", "opencl:9"], 1, "opencl:9"),
    ],
)
def test_a_failure_leaves_the_old_file(tmp_path, arguments, code, words):
    (tmp_path / "out.png").write_text("old")
    result = run("render", *SMALL, *arguments, "-o", "out.png", cwd=tmp_path)
    assert result.returncode == code and words in result.stderr.decode()
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out.png", "old")]


def test_a_full_disk_leaves_no_file(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    result = run("render", *SMALL, "-o", tmp_path / "out.rgba", preexec_fn=limit_files)
    assert result.returncode == 1 and b"out.rgba" in result.stderr
    assert not os.listdir(tmp_path)


def test_an_interrupt_leaves_no_file(tmp_path):
    flags = [f"--{name}={value}" for name, value in ENDLESS.items()]
    with subprocess.Popen(
        [FRACTILE, "render", *SMALL, *flags, "-o", tmp_path / "a.png"]
    ) as process:
        try:
            wait_until(lambda: os.listdir(tmp_path))
            process.send_signal(signal.SIGTERM)
            assert process.wait(20) == 1
        finally:
            process.kill()
    assert not os.listdir(tmp_path)


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "real").touch()
    (tmp_path / "link.rgba").symlink_to("real")
    run("render", *SMALL, "-o", tmp_path / "link.rgba")
    assert (tmp_path / "real").stat().st_size == 40 * 30 * 4


def test_a_terminal_gets_a_progress_bar_and_no_binary(tmp_path):
    ours, terminal = pty.openpty()
    command = [FRACTILE, "render", *SMALL, "-o"]
    subprocess.run([*command, tmp_path / "a.png"], stderr=terminal, check=True)
    shown = b""
    while b"\n" not in shown:
        shown += os.read(ours, 4096)
    assert b"####] 100%" in shown
    assert subprocess.run([*command, "-"], stdout=terminal, stderr=terminal).returncode == 2
    os.close(ours)
    os.close(terminal)


def test_devices_help_and_version():
    assert b"opencl:0" in run("devices").stdout
    assert json.loads(run("devices", "--json").stdout)["devices"][0]["id"] == "cpu"
    assert run("--version").stdout.startswith(b"fractile ")
    assert b"render" in run("--help").stdout
    assert b"--cache-mb" in run("serve", "--help").stdout
    assert [run(*words).returncode for words in ([], ["paint"], ["render"])] == [2, 2, 2]


@pytest.mark.parametrize(
    ("arguments", "fields"),
    [
        ("--re -1 --im -.5 --rotate -30", {"re": "-1", "im": "-.5", "rotate": -30}),
        ("-span_y 2 ---palette-period=8", {"span_y": "2", "palette_period": 8}),
        ("--span 2 --span 3", {"span": "3"}),
        ("--flip --shortcuts off", {"flip": True, "shortcuts": False}),
        ("--flip 0 --shortcuts=no", {"flip": False, "shortcuts": False}),
        ("--flip My-View.json", {"flip": True, "re": "0.25"}),
        ("--label -A-b --id=--X", {"label": "-A-b", "id": "--X"}),
        ("--label= --flip", {"label": None, "flip": True}),
        ("-- My-View.json", {"re": "0.25"}),
    ],
)
def test_spellings_of_flags(tmp_path, arguments, fields):
    (tmp_path / "My-View.json").write_text('{"re": "0.25"}')
    start = [*SMALL, "--format", "json", "--output", "unused", "-o=-"]
    request = json.loads(run("render", *start, *arguments.split(), cwd=tmp_path).stdout)["request"]
    assert {name: request[name] for name in fields} == fields


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("render -o - --iter 5", '"iterations"'),
        ("render -o - --r 5", '"r" is unknown'),
        ("render -o - --label --flip", "label needs a value"),
        ("render -o - --width", "width needs a value"),
        ("render -o - a.kfr b.kfr", "not both"),
        ("health --por 1", '"port"'),
        ("health --dpi 1", "leave it out"),
        ("health --Max_Queue 0", "from 1"),
        ("health 8080", "not a flag"),
        ("devices --jsno", '"json"'),
    ],
)
def test_flags_that_are_refused(arguments, words):
    result = run(*arguments.split())
    assert result.returncode == 2 and words in result.stderr.decode()
