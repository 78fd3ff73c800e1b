// The editor's examples.

/**
 * @typedef {object} Example
 * @property {Partial<import("../view.js").Style>} programs
 * @property {import("../view.js").Fields} [place] where to look, if the view would show nothing
 * @property {Partial<import("../view.js").Style>} [style] what else it needs
 */

/** @type {(text: string, more?: {start: string, stop?: string}) => Example["programs"]} */
const formula = (text, more) => ({ formula: text, start: "", stop: "", ...more });

const NO_JULIA = { julia_re: "", julia_im: "" };

/** @type {Record<string, Example>} */
export const EXAMPLES = {
  Mandelbrot: { programs: formula("mandelbrot") },
  Cubic: { programs: formula("z^3 + c") },
  Celtic: { programs: formula("let w = z*z;\ncomplex(abs(re(w)), im(w)) + c") },
  Perpendicular: { programs: formula("complex(abs(re(z)), -im(z))^2 + c") },
  Hybrid: {
    programs: formula(
      "let third = n - 3*floor(n/3) == 0;\nif third then burning_ship else mandelbrot",
    ),
  },
  Newton: {
    programs: formula("z - (z^3 - 1)/(3*z^2)", { start: "c", stop: "abs(z - previous) < 1e-5" }),
    place: { re: 0, span: 3.4 },
    style: { ...NO_JULIA, escape_radius: "1e6" },
  },
  Phoenix: {
    programs: formula("z^2 + 0.5667 - 0.5*previous", { start: "c" }),
    place: { re: 0, span: 2.6, rotate: 90 },
    style: NO_JULIA,
  },
  Palette: { programs: { color: "" } },
  Hues: {
    programs: {
      color:
        "let t = log(smooth + 1) / 3;\nif escaped then hsv(fract(t), 0.7, 1)\nelse rgb(0, 0, 0)",
    },
  },
  Cells: {
    programs: {
      color:
        "let v = if im(z) > 0 then 1 else 0.6;\nif escaped then rgb(v*n/24, v*n/40, v/2)\nelse rgb(0, 0, 0)",
    },
  },
  Roots: {
    programs: {
      color:
        "let hue = palette(arg(z)/(2*pi) + 0.15);\nif escaped then hue * 0.93^smooth\nelse rgb(0, 0, 0)",
    },
  },
};
