// Showing a prediction: the likeliest letters, and where each head looks.

/** @import { Prediction } from "./gpt.js" */

import { find, make } from "../dom.js";
import { argmax } from "../engine/tensor.js";
import { nameOf, visible } from "./letters.js";
import { probabilities } from "./sampling.js";

const BARS = 10;
const [bars, heads] = [find("#probabilities", Element), find("#heads", Element)];
const percent = (/** @type {number} */ p) => `${Math.round(100 * p)}%`;

/**
 * @param {string} letter
 * @param {number} p
 */
function bar(letter, p) {
  const [sign, fill] = [make("b", {}, visible(letter)), make("i")];
  sign.setAttribute("role", "img");
  sign.setAttribute("aria-label", nameOf(letter));
  fill.style.height = `${100 * p}%`;
  const parts = [sign, make("span", { className: "bar" }, fill), make("small", {}, percent(p))];
  return make("li", {}, ...parts);
}

/**
 * The letters are of one width, so a gradient with a band for each can shade them all.
 * @param {string} title
 * @param {string[]} letters
 * @param {Float32Array} weights
 */
function head(title, letters, weights) {
  const [T, most] = [letters.length, argmax(weights)];
  const bands = Array.from(weights, (weight, u) => {
    const strength = (weight / weights[most]).toFixed(2);
    return `rgba(var(--shade), ${strength}) ${(100 * u) / T}% ${(100 * (u + 1)) / T}%`;
  });
  const line = make("span", { className: "letters" }, visible(letters.join("")));
  line.style.backgroundImage = `linear-gradient(to right, ${bands.join()})`;
  line.setAttribute("aria-hidden", "true");
  const place = most === T - 1 ? "the last" : `${T - 1 - most} back`;
  const summary = `${title}: ${percent(weights[most])} on ${nameOf(letters[most])}, ${place}`;
  return make("li", {}, make("small", {}, summary), line);
}

/**
 * @param {Prediction} prediction
 * @param {string[]} alphabet
 * @param {number} temperature
 */
export function showPictures({ ids, logits, attention }, alphabet, temperature) {
  const p = probabilities(logits, temperature);
  const likeliest = [...logits.keys()].sort((i, j) => logits[j] - logits[i]).slice(0, BARS);
  bars.replaceChildren(...likeliest.map((i) => bar(alphabet[i], p[i])));

  const letters = ids.map((id) => alphabet[id]);
  const rows = attention.flatMap((block, b) =>
    block.map((weights, h) => head(`Block ${b + 1}, head ${h + 1}`, letters, weights)),
  );
  heads.replaceChildren(...rows);
}

export function clearPictures() {
  bars.replaceChildren();
  heads.replaceChildren();
}
