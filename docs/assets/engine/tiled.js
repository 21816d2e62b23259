// Linear, for inputs with few zeros to skip. Most of the GPT's time is spent here.

/** @import { Tensor } from "./tensor.js" */

import { Linear } from "./linear.js";

export class TiledLinear extends Linear {
  /**
   * A = X Wᵀ + b, three rows by three units at a time. Reading a number costs more than multiplying
   * it, and a tile makes nine products of six numbers. At an edge it repeats the last row or unit.
   * @param {Tensor} inputs
   * @returns {[Tensor, Tensor]}
   */
  // biome-ignore format: laid out as the tile is
  forward(inputs) {
    const [[n], [units, d]] = [inputs.shape, this.weight.shape];
    const X = inputs.data, W = this.weight.data, b = this.bias.data;
    const A = new Float32Array(n * units);
    for (let i0 = 0; i0 < n; i0 += 3) {
      const i1 = Math.min(i0 + 1, n - 1), i2 = Math.min(i0 + 2, n - 1);
      for (let j0 = 0; j0 < units; j0 += 3) {
        const j1 = Math.min(j0 + 1, units - 1), j2 = Math.min(j0 + 2, units - 1);
        let a00 = b[j0], a01 = b[j1], a02 = b[j2],
            a10 = b[j0], a11 = b[j1], a12 = b[j2],
            a20 = b[j0], a21 = b[j1], a22 = b[j2];
        for (let k = 0; k < d; k++) {
          const x0 = X[i0 * d + k], x1 = X[i1 * d + k], x2 = X[i2 * d + k];
          const w0 = W[j0 * d + k], w1 = W[j1 * d + k], w2 = W[j2 * d + k];
          a00 += x0 * w0; a01 += x0 * w1; a02 += x0 * w2;
          a10 += x1 * w0; a11 += x1 * w1; a12 += x1 * w2;
          a20 += x2 * w0; a21 += x2 * w1; a22 += x2 * w2;
        }
        A[i0 * units + j0] = a00; A[i0 * units + j1] = a01; A[i0 * units + j2] = a02;
        A[i1 * units + j0] = a10; A[i1 * units + j1] = a11; A[i1 * units + j2] = a12;
        A[i2 * units + j0] = a20; A[i2 * units + j1] = a21; A[i2 * units + j2] = a22;
      }
    }
    return [{ data: A, shape: [n, units] }, inputs];
  }
}
