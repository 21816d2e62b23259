// Self-attention over one sequence, as in scratchdl/layers/attention.py.

/** @import { Linear } from "./linear.js" */
/** @import { Tensor } from "./tensor.js" */

import { ForwardOnly } from "./layer.js";
import { softmaxInPlace } from "./softmax.js";
import { zeros } from "./tensor.js";

export class SelfAttention extends ForwardOnly {
  /**
   * @param {Linear} inProj From d to 3d: the queries, the keys, then the values.
   * @param {Linear} outProj
   * @param {number} heads
   * @param {boolean} causal
   */
  constructor(inProj, outProj, heads, causal) {
    super();
    this.inProj = inProj;
    this.outProj = outProj;
    this.heads = heads;
    this.causal = causal;
  }

  /**
   * P = softmax(Q Kᵀ / √dh), and O = P V.
   * @param {Tensor} X Shape (T, d).
   * @returns {[Tensor, { P: Tensor }]} P has shape (heads, T, T).
   */
  forward(X) {
    const [T, d] = X.shape;
    const dh = d / this.heads;
    const QKV = this.inProj.forward(X)[0].data;
    const [P, O] = [zeros([this.heads, T, T]), zeros([T, d])];
    for (let h = 0; h < this.heads; h++) {
      for (let t = 0; t < T; t++) {
        const seen = this.causal ? t + 1 : T;
        const p = P.data.subarray((h * T + t) * T, (h * T + t) * T + seen);
        // Where this head's part begins: of step t's query, and of step 0's key and value.
        const query = 3 * d * t + h * dh;
        const key = d + h * dh;
        const value = 2 * d + h * dh;
        for (let u = 0; u < seen; u++) {
          let score = 0;
          for (let k = 0; k < dh; k++) score += QKV[query + k] * QKV[key + 3 * d * u + k];
          p[u] = score / Math.sqrt(dh);
        }
        softmaxInPlace(p);
        for (let k = 0; k < dh; k++) {
          let sum = 0;
          for (let u = 0; u < seen; u++) sum += p[u] * QKV[value + 3 * d * u + k];
          O.data[t * d + h * dh + k] = sum;
        }
      }
    }
    return [this.outProj.forward(O)[0], { P }];
  }
}
