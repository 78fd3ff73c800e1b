"""Location files. Expected values are worked out here, from what each program means by its keys."""

import io
import json
import math
import random
import subprocess
from decimal import Decimal, localcontext
from fractions import Fraction

import pytest
from location_samples import DEEPDRILL, F3, FILES, KFR, PAR, PLACE, RUST, XPF, holds, par
from PIL import Image, PngImagePlugin
from support import run


@pytest.mark.parametrize("name", FILES)
def test_every_format_frames_by_height_with_its_own_axis(read, name):
    location = read(FILES[name])
    holds(
        location,
        **PLACE,
        formula="mandelbrot",
        rotate=0,
        flip=name in ("kfr", "xpf", "rust-fractal"),
    )
    assert (location["format"], location["warnings"]) == (name, [])


@pytest.mark.parametrize("name", FILES)
def test_files_read_alike_however_they_were_saved(read, name):
    text = FILES[name].replace("\r\n", "\n")
    for saved in (
        text.replace("\n", "\r\n"),
        text.replace("\n", "\r"),
        text.replace("\n", " \t\n"),
        text.replace(" ", "\xa0"),
        "\ufeff" + text,
        "\n\n" + text.rstrip(),
        text + "\x1a",
    ):
        assert read(saved) == read(text), repr(saved)


@pytest.mark.parametrize("name", FILES)
def test_stripped_line_ends_are_blamed_on_curl(refusal, name):
    assert "--data-binary" in refusal(FILES[name].replace("\r", "").replace("\n", ""))


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        (KFR + "RotateAngle: 30\n", {"rotate": 30, "flip": True}),
        (KFR + "RotateAngle: 30\nImagPointsUp: 1\n", {"rotate": -30, "flip": False}),
        (KFR.replace("900", "9000000000"), {"iterations": 2_000_000_000}),
        (KFR + "FractalType: 1\n", {"formula": "burning_ship"}),
        (KFR + "FractalType: 4\nPower: 4\n", {"formula": "conj(z)^4 + c"}),
        (
            KFR + "UseHybridFormula: 1\nHybridFormula: 0/1|1,1,0,0,2,1,0;0,0,0,0,0,0,0;0\n",
            {"formula": "burning_ship"},
        ),
        (KFR + "UseHybridFormula: 0\nHybridFormula: x\n", {"formula": "mandelbrot"}),
        (KFR + "BailoutRadiusPreset: 3\nBailoutRadiusCustom: 25\n", {"escape_radius": 25}),
        (KFR + "real: 1\nimag: 1\n", PLACE),
        (KFR.replace("\r", "  # noted\r", 2).replace("900", "900\t; or more"), PLACE),
        ("My best find\n" + KFR, PLACE),
        (F3 + "transform.rotate = 12.5\n", {"rotate": 12.5, "flip": False}),
        (F3 + "[transform]\nrotate = 12.5\nreflect = true\n", {"rotate": -12.5, "flip": True}),
        (F3 + "[transform]\nrotate = 9\nvertical_flip = true\n", {"rotate": 9, "flip": True}),
        (
            F3 + "transform = { rotate = 9, reflect = true, vertical_flip = true }\n",
            {"rotate": -9, "flip": False},
        ),
        (F3 + "[[formula]]\nabs_x = true\nabs_y = true\n", {"formula": "burning_ship"}),
        (F3 + "formula = [{ neg_y = true }]\n", {"formula": "tricorn"}),
        (F3 + '[[formula]]\nopcodes = "absx absy sqr add"\n', {"formula": "burning_ship"}),
        (F3 + '[[formula]]\nopcodes = "store sqr sqr mul add"\n', {"formula": "z^5 + c"}),
        (F3 + "image = { width = 1_280, height = 720 } # HD\n", {"width": 1280, "height": 720}),
        (F3 + '[colour]\nshader = """\n[location]\nreal = "9" \\"""\n"""\n', PLACE),
        (
            'program = "fraktaler-3"\n',
            {"re": "0", "im": "0", "span_y": "4", "iterations": 1024, "escape_radius": 625},
        ),
        (par("type=mandel"), {"re": "-0.5", "im": "0", "span_y": "3", "iterations": 150}),
        (par("TYPE=Mandel Center-Mag=0/0/1/1/25"), {"span_y": "2", "rotate": -25, "flip": False}),
        (par("center-mag=0/0/1/-1"), {"rotate": 180, "flip": True}),
        (par("corners=-2/2/1.5/-1.5"), {"span_y": "3", "rotate": 0, "flip": True}),
        (par("center-mag=-0.5/0/1/1/-45/ maxiter=70/"), {"rotate": 45, "iterations": 70}),
        (par("type=mandel center-mag corners="), {"span_y": "3"}),
        (par("type=mandel maxiter=2147483647"), {"iterations": 2_000_000_000}),
        (par("type=mandel bailout=9 potential=255/200/400/16bit"), {"escape_radius": 20}),
        (par("type=mandel bailout=9 potential=255/200"), {"escape_radius": 3}),
        (par("type=mandel potential=0/200/400"), {"escape_radius": 2}),
        (par("type=mandel biomorph=0"), {"escape_radius": 10}),
        (par("type=mandel biomorph=0 bailout=25"), {"escape_radius": 5}),
        (par("type=mandel biomorph=-1"), {"escape_radius": 2}),
        (par("type=mandel distest=10/71"), {"escape_radius": math.sqrt(535.5)}),
        ("[Location]\nreal = 0.25\nimag = 0\n", {"span_y": "4", "iterations": 800}),
        (DEEPDRILL + "[palette]\nimage = my ice.png\n2-9: scale = 1:2/3\n", PLACE),
        (DEEPDRILL + "escape = 50\n[image]\nwidth = 640\n", {"escape_radius": 50, "height": 1080}),
        ('[location]\nreal = "0.25"\n', {"iterations": 1024, "flip": False}),
        ("[location]\nreal = 0.25\n[bailout]\niterations = 7\n", {"iterations": 7, "flip": False}),
        (RUST + "rotate = 12.5\n", {"rotate": 12.5, "flip": True}),
        (RUST.replace("2.5E3", "8E"), {"span_y": "0.5"}),
        (RUST + 'fractal_type = "BurningShip"\n', {"formula": "burning_ship"}),
        (RUST + "fractal_power = 3\n", {"formula": "z^3 + c"}),
        (XPF + "(angle 40)\n", {"rotate": -40, "flip": True}),
        (XPF + "(view 0 0 8 1)\n", {"span_y": "6"}),
        (XPF + "(formula 'mbar)(bailout 81)\n", {"formula": "tricorn", "escape_radius": 9}),
        (XPF + "(juliaseed 0.25 -0.5)\n", {"julia_re": None}),
        (XPF + "(juliaseed 0.25 -0.5)\n(julia #t)\n", {"julia_re": "0.25", "julia_im": "-0.5"}),
        (XPF + '(text "a ; (maxiter 5) \\" ")\n', PLACE),
    ],
)
def test_settings_mean_what_their_program_means(read, text, fields):
    holds(read(text), **fields)


@pytest.mark.parametrize(
    ("text", "causes"),
    [
        (KFR + "FractalType: 45\nExponentialMap: 1\n", ["FractalType 45", "ExponentialMap"]),
        (KFR + "FractalType: -1\n", ["FractalType"]),
        (KFR + "StretchAmount: 900\n", ["stretched too far"]),
        (KFR + "UseHybridFormula: 1\nHybridFormula: 0/2|x/1|y\n", ["HybridFormula"]),
        (KFR + "Zoom: 7\n", ["line 5", "Zoom", "line 3"]),
        (KFR.replace("-1.25066", "-1,25066"), ["line 1", "decimal point"]),
        (KFR.replace("-1.25066", "-1.25\r\n066"), ["line 2", "wrapped"]),
        (KFR.replace("2.50e003", "0"), ["Zoom"]),
        (KFR.replace("900", "10.000"), ["Iterations", "separators"]),
        (KFR.replace("900", "0"), ["Iterations"]),
        (KFR[:25], ["no Zoom"]),
        (F3 + "[[formula]]\n" * 65, ["at most 64"]),
        (F3 + '[[formula]]\nopcodes = "sqr add absx"\n', ["sqr add absx"]),
        (F3 + '[[formula]]\nopcodes = "sin add"\n', ["sin add"]),
        (F3 + "[[formula]]\npower = 1\n", ["power 1"]),
        (F3 + "transform.exponential_map = true\n", ["exponential_map"]),
        (F3 + "a = " + "[" * 5000, ["nest"]),
        (F3[:45], ["line 2", "cut short"]),
        (par("type=formula formulaname=Spider"), ["type=formula", "Spider"]),
        (par("corners=1/1/2/2"), ["corners"]),
        (par("corners=-2/2/-1.5/1.5 invert=yes"), ["invert"]),
        (PAR[: PAR.index("maxiter")], ["closing brace"]),
        (XPF + "(formula 'octo)\n(plane 9)\n", ["octo", "plane 9"]),
        (XPF + '(formula \'user)(usrform "rtni(z;2;1)+c")\n', ["usrform", "at rtni"]),
        (XPF + "(formula 'user)(usrform \"" + "(" * 900 + '")\n', ["usrform"]),
        (XPF[:-5], ["line 5", "cut short"]),
        ("", ["empty"]),
        ('[location]\ncity = "Bath"\n', ["no location"]),
        ("[location]\nlat = 51.4\nzoom = 12\ndepth = 3\n", ["no location"]),
        ('[point]\nreal = "1"\nimag = "2"\n', ["no location"]),
        ('program = "other"\n[location]\nzoom = "2"\n', ["no location"]),
        (DEEPDRILL.replace("-1.25066", "-1.25\n066"), ["line 4", "wrapped"]),
        ("blues {\n  colors=@blues.map\n}\n" + PAR, ["no location", "rabbit"]),
        ('<input type="text">\n<style>p {}</style>\n', [".kfr"]),
        ("name,age\nAda,36\n", [".kfr"]),
        (KFR.encode("utf-16"), ["UTF-16"]),
        ('{"spam": 1}', ["span"]),
        ('{\n  // home\n  "re": "0"\n}\n', ["JSON", "'/'"]),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, list) else "",
)
def test_refusals_name_every_cause(refusal, text, causes):
    detail = refusal(text)
    assert [cause for cause in causes if cause not in detail] == [], detail


def test_ignored_settings_are_a_warning(read):
    assert read(KFR + "Slopes: 1\nColors: 1,2,3,\n")["warnings"] == ["ignored: Slopes, Colors"]
    assert "stretch" in read(par("corners=-2.04/2.04/-1.5/1.5"))["warnings"][0]


def test_entry_picks_one_of_many(server, read, refusal):
    first = read(PAR)
    assert (first["entry"], first["entries"]) == ("Valley of lace", ["Valley of lace", "rabbit"])
    rabbit = read(PAR, entry="RABBIT")
    holds(rabbit, re="0", span_y="2.4", julia_re="-0.123", julia_im="0.745", escape_radius=10)
    assert "rabbit" in server.post("/v1/locations", PAR, entry="hare").problem(400, "entry")
    refused = server.post("/v1/locations", PAR.replace("=mandel", "=plasma"))
    assert "rabbit" in refused.problem(400)
    assert refused.json()["entries"] == first["entries"]
    assert refused.json()["reason"].endswith("cannot draw type=plasma")
    assert "entry" in refusal(KFR, entry="rabbit")
    assert read(PAR.replace("rabbit", "lapin \xe9").encode("cp437"))["entries"][1] == "lapin ?"


def test_a_type_that_we_lack_is_the_only_cause_given(refusal):
    assert refusal("a { reset type=bif=sinpi }") == "line 1: Fractile cannot draw type=bif=sinpi"


def test_entries_of_one_name_can_each_be_chosen(read):
    names = ["twin", "Twin", "twin (2)", "1"]
    text = "".join(f"{name} {{ type=mandel maxiter={10 + i} }}\n" for i, name in enumerate(names))
    entries = read(text)["entries"]
    assert entries == ["twin", "Twin (2)", "twin (2) (2)", "1"]
    assert [read(text, entry=name)["request"]["iterations"] for name in entries] == [10, 11, 12, 13]
    assert read(text, entry="2")["entry"] == "Twin (2)"


def test_deep_numbers_keep_every_digit(read):
    re = "-1." + "".join(random.Random(1).choices("0123456789", k=50_020)) + "7"
    holds(read(f"Re: {re}\nIm: 0\nZoom: 1E50000\nIterations: 9\n"), re=re, span_y="4e-50000")

    wrapped = "\\\n  ".join(re[i : i + 70] for i in range(0, len(re), 70))
    holds(read(f'location.real = """\n{wrapped}\\\n"""\nlocation.zoom = "1e50000"\n'), re=re)

    with localcontext(prec=60_000):
        left, right = Decimal(re) - Decimal("2e-50000"), Decimal(re) + Decimal("2e-50000")
    corners = f"corners={left}/{right}/-1.5e-50000/1.5e-50000"
    holds(read(par(corners)), re=re, im="0", span_y="3e-50000")


@pytest.mark.parametrize("seed", range(8))
def test_six_corners_land_on_the_pictures_corners(read, seed):
    """Maps the answer back to corners with the formula that places the picture's samples."""
    rng = random.Random(seed)
    centre = complex(rng.uniform(-1, 1), rng.uniform(-1, 1))
    right = complex(rng.uniform(-1, 1), rng.uniform(-1, 1))
    up = right * (0.75j if seed % 2 else -0.75j)
    top_left, bottom_right, third = centre - right + up, centre + right - up, centre - right - up
    six = (
        top_left.real,
        bottom_right.real,
        bottom_right.imag,
        top_left.imag,
        third.real,
        third.imag,
    )
    request = read(par("corners=" + "/".join(map(repr, six))))["request"]

    angle = math.radians(request["rotate"])
    unit = float(Fraction(request["span_y"])) / 2 * complex(math.cos(angle), math.sin(angle))
    middle = complex(float(request["re"]), float(request["im"]))
    upwards = -1j if request["flip"] else 1j
    assert middle + (-4 / 3 + upwards) * unit == pytest.approx(top_left)
    assert middle + (4 / 3 - upwards) * unit == pytest.approx(bottom_right)


def png_with(keyword=None, text="", **options):
    info = PngImagePlugin.PngInfo()
    if keyword:
        info.add_text(keyword, text, **options)
    saved = io.BytesIO()
    Image.new("RGB", (2, 2)).save(saved, "png", pnginfo=info)
    return saved.getvalue()


def test_our_png_renders_itself_again(server, read):
    fields = {
        **PLACE,
        "width": 40,
        "height": 30,
        "rotate": 33.3,
        "formula": "tricorn",
        "samples": 2,
    }
    png = server.render(**fields).body
    location = read(png)
    assert (location["format"], location["warnings"]) == ("png", [])
    again = server.render(**location["request"], format="rgba").body
    assert again == Image.open(io.BytesIO(png)).convert("RGBA").tobytes()


def test_a_png_keeps_its_formula_to_the_letter(server, read):
    formula = "z^3\u00a0+ c"
    png = server.render(width=8, height=8, formula=formula).body
    assert read(png)["request"]["formula"] == formula


def test_a_png_keeps_its_precision_only_if_that_was_forced(server, read):
    holds(read(server.render(width=8, height=8).body), precision=None)
    holds(read(server.render(width=8, height=8, precision="f64").body), precision="f64")


def test_a_posters_start_is_enough(server, read):
    png = server.render(**PLACE, width=1200, height=900, palette_period=3).body
    assert len(png) > 2**19
    holds(read(png[: 2**19]), **PLACE)


def test_a_png_survives_imagemagick(server, read, tmp_path):
    png = server.render(**PLACE, width=16, height=12, formula="z\u00b3 + c # \u03c0").body
    converted = subprocess.run(
        ["convert", "png:-", "png:-"], input=png, capture_output=True, check=True
    )
    assert read(converted.stdout)["request"] == read(png)["request"]

    # It writes the text after the pixels, however many they are.
    end = converted.stdout.index(b"IDAT") - 4
    padding = (9 << 20).to_bytes(4, "big") + b"IDAT" + bytes((9 << 20) + 4)
    (tmp_path / "large.png").write_bytes(converted.stdout[:end] + padding + converted.stdout[end:])
    again = run("render", tmp_path / "large.png", "-o", "-").stdout
    assert Image.open(io.BytesIO(again)).tobytes() == Image.open(io.BytesIO(png)).tobytes()


@pytest.mark.parametrize("name", ["jpeg", "webp"])
def test_other_pictures_give_their_request(server, read, refusal, name):
    fields = {**PLACE, "width": 16, "height": 12, "formula": "if n < 3 then z^3 + c else z^2 + c"}
    picture = server.render(**fields, format=name).body
    holds(read(picture), **fields)
    assert read(picture)["format"] == name
    assert "no location" in refusal(picture[:30])
    if name == "webp":
        holds(read(picture[:30] + bytes(13 << 20) + picture[30:]), **fields)


def test_a_jpegs_comment_may_hold_a_place(read):
    saved = io.BytesIO()
    Image.new("RGB", (2, 2)).save(saved, "jpeg", comment=KFR)
    holds(read(saved.getvalue()), **PLACE, flip=True)


def test_pngs_from_elsewhere(read, refusal):
    older = read(png_with("fractile", json.dumps({**PLACE, "render_version": 0}), zip=True))
    holds(older, **PLACE)
    assert "render_version 0" in older["warnings"][0]
    holds(read(png_with("Comment", KFR)), **PLACE, flip=True)
    holds(read(png_with("Metadata", XPF, zip=True)), **PLACE, flip=True)

    ours = png_with("fractile", json.dumps(PLACE))
    assert "no location" in refusal(png_with())
    assert "no location" in refusal(png_with("Comment", "Made with a paint program"))
    assert "cut short" in refusal(ours[:60])
    assert "damaged" in refusal(ours.replace(b"900", b"800"))
    assert "--data-binary" in refusal(ours.replace(b"\r", b"").replace(b"\n", b""))


def test_huge_files_are_refused(server, tmp_path):
    assert "settings" in server.post("/v1/locations", KFR + "Key: 1\n" * 5000).problem(413)
    assert "digits" in server.post("/v1/locations", KFR.replace("066", "6" * 200_001)).problem(413)
    assert "JSON" in server.post("/v1/locations", '{"a": [' + "[]," * 99_999 + "1]}").problem(413)
    (tmp_path / "huge.kfr").write_text(KFR + "\n" * (8 << 20))
    result = run("render", tmp_path / "huge.kfr", "-o", tmp_path / "out.png")
    assert (result.returncode, b"8 MiB" in result.stderr) == (2, True)


def test_the_command_renders_a_file_and_flags_beat_it(server, read, tmp_path):
    text = PAR.replace("bailout=100", "bailout=100 logmap=yes")
    (tmp_path / "places.par").write_text(text)
    small = ["--width", 32, "--height", 24, "--iterations", 60, "--format", "iterations"]
    result = run("render", *small, "--entry", "rabbit", tmp_path / "places.par", "-o", "-")
    request = {**read(text, entry="rabbit")["request"], "iterations": 60}
    assert result.stdout == server.render(**request, width=32, height=24, format="iterations").body
    assert b"logmap" in result.stderr


@pytest.mark.parametrize(
    "text",
    [
        par("type=mandel maxiter=2147483647"),
        KFR.replace("900", "90000000000"),
        F3 + "image.width = 1_000_000\n",
        '{"iterations": 1e12, "width": 0}',
    ],
)
def test_a_flag_replaces_a_value_that_is_out_of_range(tmp_path, text):
    (tmp_path / "place").write_text(text)
    flags = ["--iterations", 50, "--width", 4, "--height", 3, "--engine", "cpu", "--format", "json"]
    result = run("render", tmp_path / "place", *flags, "-o", "-")
    assert (result.stderr, json.loads(result.stdout)["request"]["iterations"]) == (b"", 50)
