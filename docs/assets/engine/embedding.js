// From one sequence of T tokens to a row for each, shape (T, d). There is no batch axis.

/** @import { Tensor } from "./tensor.js" */

import { ForwardOnly } from "./layer.js";
import { map, take } from "./tensor.js";

export class Embedding extends ForwardOnly {
  /** @param {Tensor} weight Shape (tokens, d). */
  constructor(weight) {
    super();
    this.weight = weight;
  }

  /**
   * @param {Tensor} X Shape (T).
   * @returns {[Tensor, null]}
   */
  forward(X) {
    return [take(this.weight, X.data), null];
  }
}

export class Positions extends ForwardOnly {
  /** @param {Tensor} weight Shape (the longest T, d). */
  constructor(weight) {
    super();
    this.weight = weight;
  }

  /**
   * @param {Tensor} X
   * @returns {[Tensor, null]}
   */
  forward(X) {
    return [map(X, (x, i) => x + this.weight.data[i]), null];
  }
}
