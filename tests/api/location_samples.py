"""One place in every format, and what the tests of location files share."""

KFR = "Re: -1.25066\r\nIm: 0.02012\r\nZoom: 2.50e003\r\nIterations: 900\r\n"
F3 = """program = "fraktaler-3"
location.real = "-1.25066"
location.imag = "0.02012"
location.zoom = "2.5e3"
bailout.iterations = 900
"""
PAR = """; Two places and a formula.
frm:cubic { z = pixel: z = z*z*z + pixel, |z| < 4 }
Valley of lace { ; a brace } in a comment
  reset=2004 type=mandel
  center-mag=-1.250\\
     66/0.02012/1250 params=0/0
  maxiter=900
}
rabbit {
  reset type=julia corners=-1.6/1.6/-1.2/1.2 params=-0.123/0.745 bailout=100
}
"""
XPF = """;Position file
(initstate)
(formula 'mandel)
(maxiter 900)
(view -1.25066 0.02012 0.0016 0.0016)
"""
DEEPDRILL = """# A valley
[location]
real = -1.25066
imag = 0.02012
zoom = 2500
depth = 900
"""
RUST = 'real = "-1.25066"\nimag = "0.02012"\nzoom = "2.5E3"\niterations = 900\n'
FILES = {"kfr": KFR, "f3": F3, "par": PAR, "xpf": XPF, "deepdrill": DEEPDRILL, "rust-fractal": RUST}
PLACE = {"re": "-1.25066", "im": "0.02012", "span_y": "0.0016", "iterations": 900}


def holds(location: dict, **fields: object) -> None:
    assert {name: location["request"].get(name) for name in fields} == fields


def par(settings: str) -> str:
    return f"one {{\n  reset {settings}\n}}\n"
