// What every layer is, as in scratchdl/layers/layer.py. It keeps no cache and no mode.

/** @import { Tensor } from "./tensor.js" */

/** @typedef {Tensor & { grad: Float32Array }} Parameter */

/**
 * @typedef {object} Layer
 * @property {(X: Tensor, training: boolean) => [Tensor, any]} forward
 *   Gives the output, and a cache of whatever `backward` will need.
 * @property {(G: Tensor, cache: any) => Tensor} backward
 *   Takes dL/d(output), sets `grad` on any parameters, and gives dL/dX.
 * @property {(G: Tensor, cache: any) => void} [setGradients]
 *   As `backward`, for when nothing needs dL/dX.
 * @property {Parameter[]} [parameters]
 */

/**
 * @param {Tensor} values
 * @returns {Parameter}
 */
export function parameter(values) {
  return { ...values, grad: new Float32Array(values.data.length) };
}

/** A layer of the GPT, which the site runs and never trains. */
export class ForwardOnly {
  /** @returns {Tensor} */
  backward() {
    throw new Error(`${this.constructor.name} has no backward pass in JavaScript.`);
  }
}
