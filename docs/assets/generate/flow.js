// From noise to a digit, as `path` does in the tutorial. Paper is -1 and ink is 1.

/** @import { Sequential } from "../engine/sequential.js" */

import { generator, normal } from "../engine/random.js";
import { row, zeros } from "../engine/tensor.js";

export const SIDE = 28;
const PIXELS = SIDE * SIDE;
const WAVES = 8;
const CLASSES = 10;
const CLASS_SCALE = 4;

/** @param {number} seed */
export function noiseOf(seed) {
  const random = generator(seed);
  return Float32Array.from({ length: PIXELS }, () => normal(random));
}

/**
 * The guess of the clean picture: the one with no class, moved towards the one for this digit.
 * @param {Sequential} network
 * @param {Float32Array} x
 * @param {number} t
 * @param {number} digit
 * @param {number} guidance
 */
function guidedGuess(network, x, t, digit, guidance) {
  const waves = Array.from({ length: WAVES }, (_, i) => Math.cos(Math.PI * t * (i + 1)));
  const inputs = zeros([2, PIXELS + WAVES + CLASSES]);
  for (const i of [0, 1]) row(inputs, i).set([...x, ...waves]);
  row(inputs, 1)[PIXELS + WAVES + digit] = CLASS_SCALE;
  const [guesses] = network.forward(inputs);
  const [free, asked] = [row(guesses, 0), row(guesses, 1)];
  return free.map((value, i) => value + guidance * (asked[i] - value));
}

/**
 * Euler's method. It yields the picture after each sampling step, and the guess that led there.
 * @param {Sequential} network
 * @param {Float32Array} x The noise.
 * @param {{ digit: number, count: number, guidance: number }} settings
 */
export function* path(network, x, { digit, count, guidance }) {
  for (let done = 0; done < count; done++) {
    const t = done / count;
    const guess = guidedGuess(network, x, t, digit, guidance);
    x = x.map((value, i) => value + (guess[i] - value) / (1 - t) / count);
    yield { x, guess };
  }
}
