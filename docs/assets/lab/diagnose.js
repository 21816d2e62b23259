// What is wrong with a run, if anything, from its measurements and settings.

/** @import { Measures } from "./measure.js" */
/** @import { Settings } from "./settings.js" */

/** @typedef {Pick<Measures, "epoch" | "trainLoss" | "heldOutLoss" | "layers" | "saturated">} Moment */

const WILD_LOSS = 10; // a blind guess among ten classes costs 2.3

/** @param {Moment} moment */
const hasDeadLayer = ({ layers }) => layers.some(({ dead }) => dead > 0.75);
/** @param {Moment} moment */
const isSaturated = ({ saturated }) => saturated > 0.25;

/**
 * @param {Settings} settings
 * @param {Measures} now
 * @param {Moment[]} history From before the first step.
 * @returns {string} The first that applies, or nothing.
 */
export function diagnose({ scale, depth, data, loss, activation, dropout }, now, history) {
  const start = history[0].trainLoss;
  const [first, last] = [now.layers[0], now.layers[depth]];
  const isStuck = now.steps > 0 && now.trainLoss > 0.6 * start;
  const cause =
    start > WILD_LOSS
      ? "The starting weights are large, and each layer multiplies the numbers again. Lower the starting scale."
      : "Each step overshoots and lands on a steeper slope, so the next is longer still. Lower the learning rate.";

  if (now.diverged) {
    return `Diverged at step ${now.steps}: the numbers outgrew 32 bits, and the loss is no longer finite. ${cause}`;
  }
  if (!now.steps) return "";
  if (now.trainLoss > 10 * start)
    return `Diverging: the loss is over ten times its start. ${cause}`;
  // Dropout can part sigmoids, which give a half at zero. The others give it nothing to drop.
  if (scale === 0 && depth > 0 && !(dropout && activation === "sigmoid")) {
    return "Identical units: they all started at zero, so they get the same gradient and never come to differ. Raise the starting scale.";
  }
  if (hasDeadLayer(now) && now.accuracy < 0.8) {
    const early = hasDeadLayer(history[0])
      ? "It began so. Try more units, or another seed."
      : "Training pushed it there. Lower the learning rate, or try more units.";
    return `Dead units: most of a layer is flat for every example, so it passes back almost no gradient. ${scale > 3 ? "Lower the starting scale." : early}`;
  }
  if (loss === "squared_error" && (isSaturated(now) || (scale > 3 && now.accuracy < 0.6))) {
    const beganSo = scale > 3 || isSaturated(history[0]);
    return `Saturated: ${beganSo ? "large weights" : "long steps"} put the outputs where the sigmoid is flat, so even a bad mistake gets almost no gradient. Try ${beganSo ? "cross-entropy, or a lower starting scale" : "a tenth of the learning rate"}.`;
  }
  if (isStuck && depth > 2 && first.gradient < last.gradient / 100) {
    return "Vanishing gradient: it shrinks at each layer on its way back, and the first gets under a hundredth of the last's. Try ReLU at a starting scale of 1, or fewer layers.";
  }
  const lowest = Math.min(...history.map(({ heldOutLoss }) => heldOutLoss));
  if (now.heldOutLoss > 1.25 * lowest && now.trainLoss < now.heldOutLoss / 10 && lowest > 0.1) {
    return "Overfitting: the training loss is tiny, but the held-out loss has risen from its lowest. Try more examples, for fewer epochs.";
  }
  if (!now.ended) return "";
  if (depth === 0 && now.plane && data !== "blobs") {
    return "Too simple: with no hidden layer the boundary is a straight line, and no line divides these points. Add a hidden layer.";
  }
  if (start > WILD_LOSS && now.accuracy < 0.8) {
    return "A wild start: large weights made the first answers sure and wrong, and training has not undone that. Lower the starting scale.";
  }
  if (!isStuck && now.accuracy < now.chance + 0.15) {
    const isMemorised = now.heldOutLoss > 1.25 * now.trainLoss;
    return `Near chance: the loss fell, but the accuracy is close to a blind guess's ${100 * now.chance}%. Try ${isMemorised ? "more examples" : "more epochs, another learning rate or a larger network"}.`;
  }
  if (!isStuck || now.accuracy > 0.9) return "";
  const leapt = history.some((m, i) => i && m.trainLoss > 1.25 * history[i - 1].trainLoss);
  return leapt
    ? "Unsteady: the loss leaps up and down, and has not fallen far. Try a tenth of the learning rate."
    : `Slow: the loss has not fallen far. Try a higher learning rate, more epochs or ${dropout ? "less dropout" : "a larger network"}.`;
}
