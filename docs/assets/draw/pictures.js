// Showing what the network made of a digit.

/** @import { classify } from "./network.js" */
/** @import { Tensor } from "../engine/tensor.js" */

import { find, make } from "../dom.js";

const [BLACK, RED, BLUE] = [
  [0, 0, 0],
  [178, 24, 43],
  [33, 102, 172],
];
const MAPS_ACROSS = 8;
const GAP_COLOUR = "#bcd";

/** @param {HTMLCanvasElement} canvas */
export const contextOf = (canvas) =>
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
/** @param {HTMLCanvasElement} canvas */
export const wipe = (canvas) => contextOf(canvas).clearRect(0, 0, canvas.width, canvas.height);
const canvas = (/** @type {string} */ id) => find(`#${id}`, HTMLCanvasElement);

const bars = Array.from({ length: 10 }, (_, digit) => {
  const [fill, percent] = [make("i"), make("small")];
  const bar = make("span", { className: "bar" }, fill);
  find("#probabilities", Element).append(make("li", {}, make("b", {}, `${digit}`), bar, percent));
  return { fill, percent };
});

/**
 * A square of values on white, at full colour for `largest`.
 * @param {Float32Array} values
 * @param {number[]} positive
 */
function square(values, positive, negative = positive, largest = largestOf(values)) {
  const side = Math.sqrt(values.length);
  const image = new ImageData(side, side);
  values.forEach((value, i) => {
    const colour = value >= 0 ? positive : negative;
    image.data.set([...colour, (255 * Math.abs(value)) / largest], 4 * i);
  });
  return image;
}

/** @param {Float32Array} values */
function largestOf(values) {
  return values.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
}

/**
 * One layer's maps side by side, on one scale.
 * @param {HTMLCanvasElement} target
 * @param {Tensor} maps
 */
function paintMaps(target, { data, shape: [, count, side] }) {
  const [step, largest, context] = [side + 1, largestOf(data), contextOf(target)];
  target.width = MAPS_ACROSS * step - 1;
  target.height = Math.ceil(count / MAPS_ACROSS) * step - 1;
  context.fillStyle = GAP_COLOUR;
  context.fillRect(0, 0, target.width, target.height);
  for (let i = 0; i < count; i++) {
    const image = square(data.subarray(i * side ** 2, (i + 1) * side ** 2), BLACK, BLACK, largest);
    context.putImageData(image, step * (i % MAPS_ACROSS), step * Math.floor(i / MAPS_ACROSS));
  }
}

/**
 * @param {Float32Array} pixels
 * @param {ReturnType<typeof classify>} result
 */
export function showPictures(pixels, { maps, probabilities, evidence }) {
  contextOf(canvas("input")).putImageData(square(pixels, BLACK), 0, 0);
  contextOf(canvas("evidence")).putImageData(square(evidence, RED, BLUE), 0, 0);
  for (const [index, layer] of maps.entries()) paintMaps(canvas(`maps-${index + 1}`), layer);
  bars.forEach(({ fill, percent }, digit) => {
    fill.style.height = `${100 * probabilities[digit]}%`;
    percent.textContent = `${Math.round(100 * probabilities[digit])}%`;
  });
}

export function clearPictures() {
  for (const id of ["input", "evidence", "maps-1", "maps-2"]) wipe(canvas(id));
  for (const { fill, percent } of bars) {
    fill.style.height = "0";
    percent.textContent = "";
  }
}
