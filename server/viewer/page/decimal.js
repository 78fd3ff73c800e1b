// Coordinates of any length. They are kept in decimal so that what a user types comes back exactly.

/** @typedef {{units: bigint, places: number}} Decimal The number `units / 10^places`. */

/** More places than the deepest view has. It stops "1e-999999999" from freezing the page. */
const MAX_PLACES = 130000;
const NUMBER = /^([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:e([+-]?\d+))?$/i;

/** @type {Decimal} */
export const ZERO = { units: 0n, places: 0 };

/** @type {Map<number, bigint>} */
const powers = new Map();

/**
 * Every frame asks for the same few powers, which at depth have thousands of digits.
 * @param {number} exponent
 */
function powerOfTen(exponent) {
  if (powers.size > 32) powers.clear();
  const power = powers.get(exponent) ?? 10n ** BigInt(exponent);
  powers.set(exponent, power);
  return power;
}

/**
 * @param {string} text
 * @returns {Decimal | null} null unless the text is a number of a usable size
 */
export function parse(text) {
  // Coordinates copied from a page come in groups, over several lines, and with a typeset minus.
  const match = NUMBER.exec(text.replace(/\s/g, "").replaceAll("−", "-"));
  if (!match) return null;
  const [, sign, whole, fraction, exponent = "0"] = match;
  const places = fraction.length - Number(exponent);
  if (Math.abs(places) > MAX_PLACES) return null;
  return withPlaces({ units: BigInt(sign + whole + fraction), places }, Math.max(places, 0));
}

/** @param {Decimal} number */
export function format({ units, places }) {
  const digits = (units < 0n ? -units : units).toString().padStart(places + 1, "0");
  const point = digits.length - places;
  let end = digits.length;
  while (end > point && digits[end - 1] === "0") end--;
  const fraction = end > point ? `.${digits.slice(point, end)}` : "";
  return (units < 0n ? "-" : "") + digits.slice(0, point) + fraction;
}

/**
 * Pads the number with zeros, or cuts it short.
 * @param {Decimal} number
 * @param {number} places
 * @returns {Decimal}
 */
export function withPlaces(number, places) {
  const more = places - number.places;
  if (number.units === 0n) return { units: 0n, places };
  const units = more >= 0 ? number.units * powerOfTen(more) : number.units / powerOfTen(-more);
  return { units, places };
}

/**
 * @param {Decimal} a
 * @param {Decimal} b
 * @returns {Decimal}
 */
export function add(a, b) {
  const places = Math.max(a.places, b.places);
  return { units: withPlaces(a, places).units + withPlaces(b, places).units, places };
}

/**
 * @param {Decimal} a
 * @param {Decimal} b
 */
export function subtract(a, b) {
  return add(a, { units: -b.units, places: b.places });
}

/**
 * The whole part of `number * 2^bits`.
 * @param {Decimal} number
 * @param {number} bits
 */
export function toBinary({ units, places }, bits) {
  return (units << BigInt(bits)) / powerOfTen(places);
}

/**
 * `value / 2^bits`, to the nearest of the given places.
 * @param {bigint} value
 * @param {number} bits
 * @param {number} places
 * @returns {Decimal}
 */
export function fromBinary(value, bits, places) {
  return { units: (((value * powerOfTen(places)) >> BigInt(bits - 1)) + 1n) >> 1n, places };
}

/** @param {Decimal} number */
export function toNumber(number) {
  return Number(toBinary(number, 64)) / 2 ** 64;
}

/**
 * @param {Decimal} number positive
 */
export function log2({ units, places }) {
  const digits = units.toString();
  return Math.log2(Number(`0.${digits.slice(0, 17)}`)) + (digits.length - places) * Math.log2(10);
}
