// Scores to probabilities.

/**
 * Replace the scores by their softmax.
 * @param {Float32Array} z
 */
export function softmaxInPlace(z) {
  let highest = -Infinity; // taken off, so that exp cannot overflow
  let total = 0;
  for (let i = 0; i < z.length; i++) highest = Math.max(highest, z[i]);
  for (let i = 0; i < z.length; i++) {
    z[i] = Math.exp(z[i] - highest);
    total += z[i];
  }
  for (let i = 0; i < z.length; i++) z[i] /= total;
  return z;
}
