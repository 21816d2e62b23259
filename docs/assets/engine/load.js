// A trained Sequential, from the description that sd.save puts in its file.

/** @import { Layer } from "./layer.js" */
/** @import { Contents } from "./safetensors.js" */

import { ReLU } from "./activations.js";
import { SelfAttention } from "./attention.js";
import { BatchNorm } from "./batchnorm.js";
import { Conv2d } from "./convolution.js";
import { Dropout } from "./dropout.js";
import { Embedding, Positions } from "./embedding.js";
import { GELU } from "./gelu.js";
import { LayerNorm } from "./layernorm.js";
import { Flatten } from "./linear.js";
import { MaxPool2d } from "./pooling.js";
import { Residual } from "./residual.js";
import { Sequential } from "./sequential.js";
import { TiledLinear } from "./tiled.js";

/** @type {Record<string, (attributes: any) => Layer>} */
const MAKERS = {
  BatchNorm: (a) => new BatchNorm(a.weight, a.bias, a.running_mean, a.running_var, a.eps),
  Conv2d: (a) => new Conv2d(a.weight, a.bias),
  Dropout: (a) => new Dropout(a.p),
  Embedding: (a) => new Embedding(a.weight),
  Flatten: () => new Flatten(),
  GELU: (a) => new GELU(a.approximate),
  LayerNorm: (a) => new LayerNorm(a.weight, a.bias, a.eps),
  Linear: (a) => new TiledLinear(a.weight, a.bias ?? undefined),
  MaxPool2d: (a) => new MaxPool2d(a.kernel_size),
  Positions: (a) => new Positions(a.weight),
  ReLU: () => new ReLU(),
  Residual: (a) => new Residual(a.layers.tuple.map(build)),
  SelfAttention: (a) =>
    new SelfAttention(build(a.in_proj), build(a.out_proj), a.num_heads, a.causal),
};

/** @type {(part: { class: string, attributes: any }) => any} */
const build = (part) => MAKERS[part.class](part.attributes);

/**
 * The Sequential's attributes, with each tensor in its place.
 * @param {Contents} contents
 */
export function attributesOf({ tensors, metadata }) {
  const withTensors = (/** @type {string} */ _, /** @type {any} */ part) =>
    part?.tensor ? tensors[part.tensor] : part;
  return JSON.parse(metadata.model, withTensors).attributes;
}

/** @param {Contents} contents */
export function load(contents) {
  return new Sequential(attributesOf(contents).layers.tuple.map(build));
}
