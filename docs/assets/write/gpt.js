// What the GPT makes of a text: the next letter's logits, and where each head looks.

/** @import { Contents } from "../engine/safetensors.js" */

import { SelfAttention } from "../engine/attention.js";
import { Positions } from "../engine/embedding.js";
import { attributesOf, load } from "../engine/load.js";
import { Residual } from "../engine/residual.js";
import { Sequential } from "../engine/sequential.js";
import { row, take, tensor } from "../engine/tensor.js";

/**
 * @typedef {object} Prediction
 * @property {number[]} ids The letters that were read.
 * @property {Float32Array} logits
 * @property {Float32Array[][]} attention By block and head, the last letter's weight on each.
 */

export class GPT {
  /** @param {Contents} contents */
  constructor(contents) {
    const { classes, _reading } = attributesOf(contents);
    const { layers } = load(contents);
    const limits = layers.filter((l) => l instanceof Positions).map((l) => l.weight.shape[0]);
    /** @type {string[]} */
    this.alphabet = [...classes];
    this.context = Math.min(_reading?.dict.length ?? Infinity, ...limits);

    // After the last attention no row affects another, so only the last row need go on.
    const cut =
      1 +
      layers.findLastIndex(
        (l) => l instanceof Residual && l.f.layers.some((part) => part instanceof SelfAttention),
      );
    if (!cut) throw new RangeError("The model has no attention.");
    this.allRows = new Sequential(layers.slice(0, cut));
    this.lastRow = new Sequential(layers.slice(cut));
  }

  /**
   * @param {number[]} ids At least one, and no more than the context.
   * @returns {Prediction}
   */
  predict(ids) {
    const T = ids.length;
    const [X, caches] = this.allRows.forward(tensor(ids, [T]));
    const [logits] = this.lastRow.forward(take(X, [T - 1]));
    const attention = caches
      .flat()
      .filter((cache) => cache?.P)
      .map(({ P }) => Array.from({ length: P.shape[0] }, (_, head) => row(P, head).slice(-T)));
    return { ids, logits: logits.data, attention };
  }
}
