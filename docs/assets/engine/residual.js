// The residual connection: A = X + f(X).

/** @import { Layer } from "./layer.js" */
/** @import { Tensor } from "./tensor.js" */

import { ForwardOnly } from "./layer.js";
import { Sequential } from "./sequential.js";
import { map } from "./tensor.js";

export class Residual extends ForwardOnly {
  /** @param {Layer[]} layers */
  constructor(layers) {
    super();
    this.f = new Sequential(layers);
  }

  /**
   * @param {Tensor} X
   * @param {boolean} training
   * @returns {[Tensor, any[]]}
   */
  forward(X, training) {
    const [change, caches] = this.f.forward(X, training);
    return [map(X, (x, i) => x + change.data[i]), caches];
  }
}
