// All that the page shows of a run. Dropout is off, and measuring changes no later step.

/** @import { Sequential } from "../engine/sequential.js" */
/** @import { Examples } from "./data.js" */
/** @import { Run } from "./run.js" */

import { Activation } from "../engine/activations.js";
import { Linear } from "../engine/linear.js";
import { argmax, map, row, zeros } from "../engine/tensor.js";
import { slice } from "./data.js";
import { isImages } from "./settings.js";

/** @typedef {ReturnType<typeof measure>} Measures */
/** @typedef {ReturnType<typeof answersTo>[number]} Answer */

export const REACH = 2.3; // the plane is drawn from -REACH to REACH
export const GRID = 65;
const PROBE = 500; // training examples that stand for them all
const FLAT = 0.01;

/** @param {Run} run */
export function measure(run) {
  const { model, data, settings } = run;
  const probe = slice(data.train, 0, PROBE);
  const { loss: trainLoss, layers, saturated } = examine(model, probe);
  const [heldOutLoss] = model.loss.forward(model.forward(data.heldOut.X)[0], data.heldOut.labels);
  const answers = answersTo(model, data.test);
  const wrong = answers.filter(({ answer, label }) => answer !== label);
  const shown = (/** @type {Answer} */ a) => ({ ...a, x: row(data.test.X, a.index).slice() });
  const [weight, bias] = model.parameters.map(({ data, shape }) => ({ data, shape }));
  return {
    steps: run.steps,
    epoch: run.steps / run.stepsInEpoch,
    ended: run.ended,
    diverged: run.diverged,
    trainLoss,
    heldOutLoss,
    layers,
    saturated,
    accuracy: 1 - wrong.length / answers.length,
    chance: 1 / data.classes.length,
    firstLayer: { weight, bias },
    firstAnswers: answers.slice(0, 25).map(shown),
    mistakes: wrong
      .sort((a, b) => b.confidence - a.confidence)
      .slice(0, 12)
      .map(shown),
    plane: isImages(settings.data) ? null : leadOverPlane(model),
  };
}

/**
 * The loss, each layer's gradient size and share of units that pass no gradient, and the share
 * of examples whose right output is so low that a sigmoid is flat there.
 * @param {Sequential} model
 * @param {Examples} examples
 */
function examine(model, { X, labels }) {
  const [logits, caches] = model.forward(X);
  const [loss, delta] = model.loss.forward(logits, labels);
  model.backwardToParameters(delta, caches);
  const layers = model.layers.flatMap((layer, position) => {
    if (!(layer instanceof Linear)) return [];
    const { grad } = layer.weight;
    const gradient = Math.sqrt(grad.reduce((sum, g) => sum + g * g, 0) / grad.length);
    const next = model.layers[position + 1];
    if (!(next instanceof Activation)) return [{ gradient, dead: Number.NaN }];
    const [A, units] = [caches[position + 1].data, layer.bias.data.length];
    const isDead = new Uint8Array(units).fill(1);
    for (let i = 0; i < A.length; i++) if (next.slope(A[i]) >= FLAT) isDead[i % units] = 0;
    return [{ gradient, dead: isDead.reduce((a, b) => a + b) / units }];
  });
  const outputs = model.loss.output(logits);
  const saturated = labels.filter((label, i) => row(outputs, i)[label] < FLAT).length;
  return { loss, layers, saturated: saturated / labels.length };
}

/**
 * @param {Sequential} model
 * @param {Examples} examples
 */
function answersTo(model, { X, labels }) {
  const [logits] = model.forward(X);
  const outputs = model.loss.output(logits);
  return Array.from(labels, (label, index) => {
    const answer = argmax(row(logits, index));
    return { index, label, answer, confidence: row(outputs, index)[answer] };
  });
}

/**
 * How far orange's logit leads blue's, on a grid that is read like a page.
 * @param {Sequential} model
 */
function leadOverPlane(model) {
  const at = (/** @type {number} */ line) => REACH * ((2 * line) / (GRID - 1) - 1);
  const points = map(zeros([GRID * GRID, 2]), (_, i) => {
    const point = Math.floor(i / 2);
    return i % 2 ? -at(Math.floor(point / GRID)) : at(point % GRID);
  });
  const z = model.forward(points)[0].data;
  return map(zeros([GRID, GRID]), (_, i) => z[2 * i + 1] - z[2 * i]).data;
}
