// GELU: A = X Φ(X), where Φ is the standard normal distribution function.

/** @import { Tensor } from "./tensor.js" */

import { sigmoid } from "./activations.js";
import { ForwardOnly } from "./layer.js";
import { map } from "./tensor.js";

/**
 * JavaScript has no erf. This is Abramowitz and Stegun's formula 7.1.26 for it.
 * @param {number} x
 */
function Phi(x) {
  const t = 1 / (1 + (0.3275911 * Math.abs(x)) / Math.SQRT2);
  const series =
    t *
    (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
  const erf = Math.sign(x) * (1 - series * Math.exp((-x * x) / 2));
  return (1 + erf) / 2;
}

/** @param {number} x */
const tanhCopy = (x) => sigmoid(2 * Math.sqrt(2 / Math.PI) * (x + 0.044715 * x * x * x));

export class GELU extends ForwardOnly {
  /** @param {"none" | "tanh"} approximate */
  constructor(approximate) {
    super();
    this.Phi = approximate === "tanh" ? tanhCopy : Phi;
  }

  /**
   * @param {Tensor} X
   * @returns {[Tensor, null]}
   */
  forward(X) {
    return [map(X, (x) => x * this.Phi(x)), null];
  }
}
