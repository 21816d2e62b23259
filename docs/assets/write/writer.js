// The text so far, and the loop that adds to it: predict, draw a letter, and go round again.

/** @import { Prediction } from "./gpt.js" */

import { draw, probabilities } from "./sampling.js";

export class Writer {
  /** @type {number[]} */
  prompt = [];
  /** @type {number[]} */
  written = [];
  /** @type {Prediction | null} The latest, which is behind the text while the worker is busy. */
  prediction = null;
  temperature = 1;
  /** How many letters are still to be written. */
  owed = 0;
  isBusy = false;

  /**
   * @param {Worker} worker One that has its model.
   * @param {number} context
   * @param {() => void} onChange
   */
  constructor(worker, context, onChange) {
    this.worker = worker;
    this.context = context;
    this.onChange = onChange;
    worker.onmessage = ({ data }) => {
      this.prediction = data;
      this.isBusy = false;
      this.#advance();
    };
  }

  /** @param {number[]} prompt */
  startFrom(prompt) {
    this.prompt = prompt;
    this.written = [];
    this.write(0);
  }

  /** @param {number} count With 0, it stops. */
  write(count) {
    this.owed = count;
    this.#advance();
  }

  /** The letters that the model can see. */
  get #window() {
    return [...this.prompt.slice(-this.context), ...this.written].slice(-this.context);
  }

  get #isUpToDate() {
    return this.prediction?.ids.join() === this.#window.join();
  }

  #advance() {
    if (!this.prompt.length) this.prediction = null;
    else if (!this.isBusy) this.#step();
    this.onChange();
  }

  #step() {
    if (this.prediction && this.#isUpToDate) {
      if (!this.owed) return;
      this.written.push(draw(probabilities(this.prediction.logits, this.temperature)));
      this.owed -= 1;
    }
    this.isBusy = true;
    this.worker.postMessage(this.#window);
  }
}
