// Give each row mean 0 and variance 1, then a learned scale and shift.

/** @import { Tensor } from "./tensor.js" */

import { ForwardOnly } from "./layer.js";
import { row, zeros } from "./tensor.js";

export class LayerNorm extends ForwardOnly {
  /**
   * @param {Tensor} weight
   * @param {Tensor} bias
   * @param {number} eps
   */
  constructor(weight, bias, eps) {
    super();
    this.gamma = weight.data;
    this.beta = bias.data;
    this.eps = eps;
  }

  /**
   * @param {Tensor} X
   * @returns {[Tensor, null]}
   */
  forward(X) {
    const [[T, d], A] = [X.shape, zeros(X.shape)];
    for (let t = 0; t < T; t++) {
      const [x, a] = [row(X, t), row(A, t)];
      let mean = 0;
      let variance = 0;
      for (let k = 0; k < d; k++) mean += x[k] / d;
      for (let k = 0; k < d; k++) variance += ((x[k] - mean) * (x[k] - mean)) / d;
      const std = Math.sqrt(variance + this.eps);
      for (let k = 0; k < d; k++) a[k] = (this.gamma[k] * (x[k] - mean)) / std + this.beta[k];
    }
    return [A, null];
  }
}
