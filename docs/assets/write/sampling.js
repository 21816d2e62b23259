// Choosing the next letter, as sd.generate does.

import { softmaxInPlace } from "../engine/softmax.js";
import { argmax } from "../engine/tensor.js";

/**
 * p = softmax(z / τ). At τ = 0 the likeliest letter has it all.
 * @param {Float32Array} logits
 * @param {number} temperature
 */
export function probabilities(logits, temperature) {
  if (temperature > 0) return softmaxInPlace(logits.map((z) => z / temperature));
  const best = argmax(logits);
  return logits.map((_, i) => Number(i === best));
}

/**
 * Lay the probabilities end to end, and see in which a random point falls.
 * @param {Float32Array} p
 */
export function draw(p) {
  let left = Math.random();
  for (let i = 0; i < p.length; i++) {
    left -= p[i];
    if (left < 0) return i;
  }
  return argmax(p); // rounding left their sum just short of 1
}
