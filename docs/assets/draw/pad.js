// The drawing pad: strokes from a mouse, fingers or a pen, and a way back from each change.

/** @import { Stroke } from "./strokes.js" */

import { contextOf, wipe } from "./pictures.js";
import { trace, withoutSpecks } from "./strokes.js";

const PEN = 28;

export class Pad {
  /** @type {Stroke[]} */
  strokes = [];
  /** @type {Stroke[][]} The drawing before each change. */
  #earlier = [];
  /** @type {Map<number, Stroke>} By pointer, so that a resting finger blocks no other. */
  #unfinished = new Map();

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(digit: Stroke[]) => void} onChange Gets the strokes that are not specks.
   */
  constructor(canvas, onChange) {
    this.canvas = canvas;
    this.onChange = onChange;
    canvas.onpointerdown = (event) => this.#start(event);
    canvas.onpointermove = (event) => this.#extend(event);
    canvas.onpointerup = canvas.onpointercancel = (event) =>
      this.#unfinished.delete(event.pointerId);
    // Otherwise Chromium takes a quick stroke for a fling, and spends the next tap on stopping it.
    canvas.addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });
  }

  get canUndo() {
    return this.#earlier.length > 0;
  }

  undo() {
    this.#replace(this.#earlier.pop() ?? this.strokes);
  }

  clear() {
    if (this.strokes.length) this.#earlier.push(this.strokes);
    this.#replace([]);
  }

  /**
   * Show strokes that are not the reader's, until the reader draws.
   * @param {Stroke[]} strokes
   */
  showExample(strokes) {
    this.#paint(strokes, "black");
  }

  /** @param {Stroke[]} strokes */
  #replace(strokes) {
    this.#unfinished.clear();
    this.strokes = strokes;
    this.#changed();
  }

  /** @param {PointerEvent} event */
  #start(event) {
    if (event.button !== 0) return;
    this.canvas.setPointerCapture(event.pointerId);
    /** @type {Stroke} */
    const stroke = [];
    this.#earlier.push(this.strokes);
    this.strokes = [...this.strokes, stroke];
    this.#unfinished.set(event.pointerId, stroke);
    this.#extend(event);
  }

  /** @param {PointerEvent} event */
  #extend({ pointerId, offsetX, offsetY }) {
    const scale = this.canvas.width / this.canvas.clientWidth;
    if (this.#unfinished.get(pointerId)?.push([offsetX * scale, offsetY * scale])) this.#changed();
  }

  #changed() {
    const digit = withoutSpecks(this.strokes, PEN);
    wipe(this.canvas);
    this.#paint(this.strokes, "silver");
    this.#paint(digit, "black");
    this.onChange(digit);
  }

  /**
   * @param {Stroke[]} strokes
   * @param {string} colour
   */
  #paint(strokes, colour) {
    const context = contextOf(this.canvas);
    context.strokeStyle = colour;
    trace(context, strokes, PEN);
  }
}
