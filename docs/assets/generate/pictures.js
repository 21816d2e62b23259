// Showing the way from noise to a digit. Like the site's plots, it keeps a white ground.

import { find } from "../dom.js";
import { SIDE } from "./flow.js";

const STRIP_FRAMES = 6;
const [now, guess, strip] = ["#now", "#guess", "#strip"].map(
  (id) => /** @type {CanvasRenderingContext2D} */ (find(id, HTMLCanvasElement).getContext("2d")),
);

/** @param {Float32Array} x White at -1 and below, and black at 1 and above. */
function shaded(x) {
  const image = new ImageData(SIDE, SIDE);
  x.forEach((value, i) => {
    image.data[4 * i + 3] = (255 * (value + 1)) / 2;
  });
  return image;
}

/** @param {Float32Array} noise */
export function showStart(noise) {
  for (const pen of [guess, strip]) pen.clearRect(0, 0, pen.canvas.width, SIDE);
  for (const pen of [now, strip]) pen.putImageData(shaded(noise), 0, 0);
}

/**
 * @param {{ x: Float32Array, guess: Float32Array }} moment
 * @param {number} done How many sampling steps led to it.
 * @param {number} count
 */
export function showMoment(moment, done, count) {
  now.putImageData(shaded(moment.x), 0, 0);
  guess.putImageData(shaded(moment.guess), 0, 0);
  for (let frame = 1; frame < STRIP_FRAMES; frame++) {
    const nearest = Math.max(1, Math.round((frame * count) / (STRIP_FRAMES - 1)));
    if (nearest === done) strip.putImageData(shaded(moment.x), frame * SIDE, 0);
  }
}
