"""Files' formulas and stretches, against each program's own arithmetic in plain Python."""

import cmath
import math

import numpy as np
import pytest
from location_samples import par

WIDTH, HEIGHT, LIMIT = 24, 18, 30
KFR = "Re: -0.31\nIm: 0.07\nZoom: 1.6\nImagPointsUp: 1\nSmoothMethod: 1\nIterations: 30\n"
F3 = """program = "fraktaler-3"
location = { real = "-0.31", imag = "0.07", zoom = "1.6" }
bailout = { iterations = 30, escape_radius = 2.0 }
"""
PAR = "center-mag=-0.31/0.07/0.8 maxiter=30 "
XPF = "(initstate)\n(view -0.31 0.07 2.5 2.5)\n(maxiter 30)\n"


def samples(place=lambda right, up: complex(right, up)):
    """The points of the files above, which are all 2.5 high."""
    return [
        complex(-0.31, 0.07) + place(x + 0.5 - WIDTH / 2, HEIGHT / 2 - y - 0.5) * 2.5 / HEIGHT
        for y in range(HEIGHT)
        for x in range(WIDTH)
    ]


def count(step, z, c, radius=2, stop=lambda z, previous: False):
    previous = 0
    for n in range(1, LIMIT + 1):
        try:
            z, previous = step(z, c, n, previous), z
        except (OverflowError, ZeroDivisionError, ValueError):
            return n
        if not abs(z) <= radius or stop(z, previous):
            return n
    return 0


@pytest.fixture
def draws(server, read):
    def check(text, expected):
        fields = {**read(text)["request"], "width": WIDTH, "height": HEIGHT, "precision": "f64"}
        counts = np.frombuffer(server.render(**fields, format="iterations").body, "<u4")
        assert len(set(expected)) > 3
        assert np.mean(counts == expected) > 0.99, fields

    return check


def from_zero(step, points=None, start=0):
    return [count(lambda z, c, n, _: step(z, n) + c, start, c) for c in points or samples()]


def ship(z):
    return complex(abs(z.real), abs(z.imag))


def celtic(z):
    return complex(abs(z.real), z.imag)


KFR_TYPES = {
    (0, 7): lambda x, y: (x + y * 1j) ** 7,
    (1, 3): lambda x, y: complex((x * x - 3 * y * y) * abs(x), (3 * x * x - y * y) * abs(y)),
    (2, 2): lambda x, y: complex(abs(x * x - y * y), 2 * abs(x * y)),
    (2, 5): lambda x, y: ship((x + y * 1j) ** 5),
    (3, 3): lambda x, y: complex(abs((x * x - 3 * y * y) * x), (3 * x * x - y * y) * y),
    (4, 3): lambda x, y: complex((3 * y * y - x * x) * x, (3 * x * x - y * y) * y),
    (4, 5): lambda x, y: (x - y * 1j) ** 5,
    (5, 2): lambda x, y: complex(abs(x * x - y * y), -2 * x * y),
    (6, 2): lambda x, y: complex(x * x - y * y, -2 * abs(x) * y),
    (7, 2): lambda x, y: complex(x * x - y * y, -2 * x * abs(y)),
    (8, 2): lambda x, y: complex(abs(x * x - y * y), -2 * abs(x) * y),
    (9, 2): lambda x, y: complex(abs(x * x - y * y), -2 * x * abs(y)),
}


@pytest.mark.parametrize(("number", "power"), KFR_TYPES)
def test_kalles_fraktalers_types(draws, number, power):
    step = KFR_TYPES[number, power]
    text = KFR + f"FractalType: {number}\nPower: {power}\n"
    draws(text, from_zero(lambda z, n: step(z.real, z.imag)))


ALONE = ",1,0;0,0,0,0,0,0,0;0"
SQUARE, SHIP, CUBE = "0,0,0,0,2" + ALONE, "1,1,0,0,2" + ALONE, "0,0,0,0,3" + ALONE


@pytest.mark.parametrize(
    ("hybrid", "step"),
    [
        (f"0/1|{CUBE}|1,0,0,1,1{ALONE}", lambda z, n: celtic(z**3).conjugate()),
        (
            "0/1|0,0,0,0,2,2,-0.5;0,0,1,0,3,1,0;1",
            lambda z, n: (2 - 0.5j) * z**2 + z.conjugate() ** 3,
        ),
        ("0/1|0,0,0,0,1,1,0;1,1,0,0,2,1,0;2", lambda z, n: z * ship(z) ** 2),
        ("0/1|0,0,0,0,3,1,0;0,0,0,0,0,0,2;3", lambda z, n: z**3 / 2j),
        (f"0/2|{SQUARE}/1|{SHIP}", lambda z, n: z**2 if n % 3 else ship(z) ** 2),
        (
            f"1/3|{CUBE}/1|{SHIP}/1|{SQUARE}",
            lambda z, n: z**3 if n <= 3 else z**2 if n % 2 else ship(z) ** 2,
        ),
    ],
)
def test_kalles_fraktalers_hybrids(draws, hybrid, step):
    text = KFR + f"FractalType: 45\nUseHybridFormula: 1\nHybridFormula: {hybrid}\n"
    draws(text, from_zero(step))


@pytest.mark.parametrize(
    ("tables", "step"),
    [
        (
            ["abs_y = true\nneg_x = true\npower = 3"],
            lambda z, n: complex(-z.real, abs(z.imag)) ** 3,
        ),
        (
            ["", "abs_x = true\nabs_y = true", "", ""],
            lambda z, n: (ship(z) if n % 4 == 2 else z) ** 2,
        ),
        (["power = 3", 'opcodes = "sqr absx add"'], lambda z, n: z**3 if n % 2 else celtic(z**2)),
        (['opcodes = "absx absy sqr mul add"'], lambda z, n: ship(z) ** 2 * z),
        (['opcodes = "negx absx store sqr mul add"'], lambda z, n: celtic(z) ** 3),
        (['opcodes = "sqr rot{30} absx sqr add"'], lambda z, n: celtic(z**2 * 1j ** (1 / 3)) ** 2),
    ],
)
def test_fraktaler_3s_formulas(draws, tables, step):
    draws(F3 + "".join(f"[[formula]]\n{table}\n" for table in tables), from_zero(step))


def test_fraktaler_3s_turns_are_rounded_as_it_rounds_them(read):
    formula = read(F3 + '[[formula]]\nopcodes = "sqr rot{1} add"\n')["request"]["formula"]
    for part in math.cos(math.radians(1)), math.sin(math.radians(1)):
        assert repr(float(np.float32(part))) in formula


def turned(z, degrees):
    return z * cmath.rect(1, math.radians(degrees))


def stretched(z, factor, degrees):
    z = turned(z, -degrees)
    return turned(complex(z.real * factor, z.imag / factor), degrees)


KFR_STRETCH = "RotateAngle: 20\nStretchAngle: 35\nStretchAmount: 0.5\n"
F3_STRETCH = "[transform]\nrotate = 20.0\nstretch_angle = 35.0\nstretch_amount = 50.0\n"
SLANT = math.tan(math.radians(25))


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (
            KFR.replace("Up: 1", "Up: 0") + KFR_STRETCH,
            lambda x, y: stretched(turned(complex(x, -y), 20), 2**0.5, 35),
        ),
        (
            KFR + KFR_STRETCH,
            lambda x, y: stretched(turned(complex(x, -y), 20), 2**0.5, 35).conjugate(),
        ),
        (F3 + F3_STRETCH, lambda x, y: turned(stretched(complex(x, y), 2**0.5, 35), 20)),
        (
            F3 + F3_STRETCH + "reflect = true\n",
            lambda x, y: turned(stretched(complex(x, -y), 2**0.5, 35), -20),
        ),
        (
            par("center-mag=-0.31/0.07/0.8/1.5/20/25 maxiter=30"),
            lambda x, y: turned(complex(x / 1.5 + y * SLANT, y), -20),
        ),
        (
            par("center-mag=-0.31/0.07/0.8/-1.5/20/25 maxiter=30"),
            lambda x, y: turned(complex(x / -1.5 + y * SLANT, y), -20),
        ),
        (  # top left, bottom right and bottom left are -1.31+1.07i, 0.69-0.93i and -1.81-0.43i
            par("corners=-1.31/0.69/-0.93/1.07/-1.81/-0.43 maxiter=30"),
            lambda x, y: (x * 0.75 * (2.5 - 0.5j) + y * (0.5 + 1.5j)) / 2.5,
        ),
        (  # and here they are -1.81-0.43i, 1.19+0.57i and -1.31+1.07i
            par("corners=-1.81/1.19/0.57/-0.43/-1.31/1.07 maxiter=30"),
            lambda x, y: (x * 0.75 * (2.5 - 0.5j) - y * (0.5 + 1.5j)) / 2.5,
        ),
    ],
)
def test_stretched_views(draws, text, place):
    draws(text, from_zero(lambda z, n: z * z, samples(place)))


def test_kalles_fraktalers_seed(draws):
    draws(KFR + "SeedR: 0.25\nSeedI: -0.5\n", from_zero(lambda z, n: z * z, start=0.25 - 0.5j))


def square(z, c, n, previous):
    return z * z + c


def phoenix(z, c, n, previous):
    return z * z + c.real + c.imag * previous


def newton(z, c, n, previous):
    return (2 * z**3 + 1) / (3 * z * z) + c


def magnet1(z, c, n, previous):
    return ((z * z + c - 1) / (2 * z + c - 2)) ** 2


def magnet2(z, c, n, previous):
    both = (c - 1) * (c - 2)
    return ((z**3 + 3 * (c - 1) * z + both) / (3 * z * z + 3 * (c - 2) * z + both + 1)) ** 2


def near_one(distance):
    return lambda z, previous: abs(z - 1) < distance


def inverted(point, radius, centre):
    return centre + (point - centre) * radius / abs(point - centre) ** 2


FRACTINT = {
    "type=mandel params=0.2/-0.3": lambda p: count(square, p + 0.2 - 0.3j, p),
    "type=mandel initorbit=0.1/0 params=0/0.4": lambda p: count(square, 0.1 + 0.4j, p),
    "type=mandel invert=0.3/0.1/0": lambda p: count(square, 0, inverted(p, 0.3, 0.1)),
    "type=julia invert=0.5": lambda p: count(square, inverted(p, 0.5, -0.31 + 0.07j), 0.3 + 0.6j),
    "type=manzpower params=0/0/5": lambda p: count(lambda z, c, *_: z**5 + c, 0, p),
    "type=manzpower params=0/0/-2": lambda p: count(lambda z, c, *_: z**-2 + c, p, p),
    "type=julzpower params=0.3/0.6/2.5/0.1": lambda p: count(
        lambda z, c, *_: z ** (2.5 + 0.1j) + c, p, 0.3 + 0.6j
    ),
    "type=newton": lambda p: count(
        newton, p, 0, 1e6, lambda _, z: abs(z**3 - 1) ** 2 < math.pi / 10
    ),
    "type=phoenix": lambda p: count(phoenix, p, 0.56667 - 0.5j),
    "type=phoenix params=1.1/1/-3": lambda p: count(
        lambda z, c, n, previous: z**3 + 1.1 * z + previous, p, 0
    ),
    "type=mandphoenix": lambda p: count(phoenix, p, p),
    "type=phoenixcplx params=0.2/0.1/0.3/-0.2/3": lambda p: count(
        lambda z, c, n, previous: z**3 + c * z * z + (0.3 - 0.2j) * previous, p, 0.2 + 0.1j
    ),
    "type=magnet1m": lambda p: count(magnet1, 0, p, 10, near_one(2**-7.5)),
    "type=magnet2j params=1.5/1": lambda p: count(magnet2, p, 1.5 + 1j, 10, near_one(2**-7.5)),
}


@pytest.mark.parametrize("settings", FRACTINT)
def test_fractints_types(draws, settings):
    draws(par(PAR + settings), [FRACTINT[settings](point) for point in samples()])


def settled(z, previous):
    return abs(z - previous) <= 1e-3


def barnsley(z, c, n, previous):
    return (z + 1 if z.real < 0 else z - 1) * c


def began_outside(z, previous):
    return abs(previous) >= 2


def logistic(point):
    return point / 2 - point * point / 4


XAOS = {
    "(perturbation 0.2 0.1)": lambda p: count(square, p + 0.2 + 0.1j, p),
    "(plane 2)": lambda p: count(square, 0, 1 / p + 0.25),
    "(plane 4)": lambda p: count(square, 0, logistic(1 / p)),
    "(plane 5)": lambda p: count(square, 0, logistic(1 / p + 1)),
    "(formula 'newton)": lambda p: count(newton, p, 0, 1e6, settled),
    "(formula 'newton)(juliaseed 1 0)(julia #t)(plane 1)": lambda p: count(
        newton, 1, 1 / p, 1e6, settled
    ),
    "(formula 'magnet)": lambda p: count(magnet1, 0, p, 100, near_one(0.1)),
    "(formula 'phoenix)": lambda p: count(phoenix, p, 0.56667 - 0.5j),
    "(formula 'phoenix)(julia #f)": lambda p: count(phoenix, p, p),
    "(formula 'barnsley)(plane 6)": lambda p: count(
        barnsley, 1 / p - 1.40115, -0.6 + 1.1j, stop=began_outside
    ),
    "(formula 'barnsley)(julia #f)": lambda p: count(barnsley, 0, p),
    '(formula \'user)(usrform "POWI(RABS(Z)+I*RABS(IM(Z));2)+C")(usrformInit "")': lambda p: count(
        lambda z, c, *_: ship(z) ** 2 + c, p, p
    ),
    '(formula \'user)(usrform "z^2^2-0.5sinh(z)(1-z)+{0;.1}p+c")': lambda p: count(
        lambda z, c, n, previous: z**4 - cmath.sinh(z) * (1 - z) / 2 + 0.1j * previous + c,
        p,
        p,
        stop=lambda *_: abs(p) >= 2,
    ),
    '(formula \'user)(usrform "-z^2+c")(usrformInit "sqrt(re(c))/logn(2;8)")': lambda p: count(
        lambda z, c, *_: c - z * z, cmath.sqrt(p.real) / 3, p
    ),
}


@pytest.mark.parametrize("commands", XAOS)
def test_xaoss_formulas(draws, commands):
    points = samples(lambda right, up: complex(right, -up))
    draws(XPF + commands + "\n", [XAOS[commands](point) for point in points])
