// The stepper's controls. It stands in for the static worked example, except in print.

/** @import { Numbers } from "./numbers.js" */

import { find, make } from "../dom.js";
import { EPSILON, nudge, PARAMETERS, workOut, written } from "./numbers.js";
import { cutIntoSteps, explain, mark } from "./steps.js";

const LARGEST = 100;

const worked = find("#worked", HTMLElement);
/** @type {Numbers} */
const original = JSON.parse(find("#worked-given", HTMLElement).textContent);
const steps = cutIntoSteps(worked);
let given = { ...original };
/** The numbers before this edit. Typing a refused 255 passes through 25, which nobody chose. */
let settled = given;
let position = 0;

/** @param {string} name As `W2_12`, which is written (W₂)₁₂. */
function symbol(name) {
  if (name === "lr") return "Learning rate η";
  const [tensor, place] = name.replace(/\d/g, (digit) => "₀₁₂"[Number(digit)]).split("_");
  return tensor === "X" ? `X${place}` : `(${tensor})${place}`;
}

/** @type {(text: string, onclick: () => void) => HTMLButtonElement} */
const button = (text, onclick) => make("button", { className: "md-button", onclick }, text);

const diagram = /** @type {HTMLElement} */ (find(".diagram", Element, worked).cloneNode(true));
const panel = make("div", { className: "panel", ariaLive: "polite" });
const back = button("Back", () => go(position - 1));
const next = button("Next", () => (position < steps.length - 1 ? go(position + 1) : goAgain()));
const slider = make("input", {
  type: "range",
  min: "1",
  max: `${steps.length}`,
  ariaLabel: "Step",
});
const counter = make("span");
const nudged = make("select", { ariaLabel: "Parameter to nudge" });
const nudgeResult = make("p", { className: "nudge-result", role: "status" });
const fault = make("p", { role: "alert" });
const fields = ["X_1", "X_2", "lr", ...PARAMETERS].map((name) =>
  make("input", { name, type: "number", step: "any", oninput: readFields, onchange: settle }),
);

/** @param {number} to */
function go(to) {
  position = Math.max(0, to);
  const numbers = workOut(given);
  mark(diagram, steps.slice(0, position + 1), given, numbers);
  panel.replaceChildren(explain(steps[position], numbers));
  const isLast = position === steps.length - 1;
  if (isLast) panel.append(make("p", {}, verdict(numbers)));
  next.textContent = isLast ? "Again" : "Next";
  slider.value = `${position + 1}`;
  counter.textContent = `${position + 1} of ${steps.length}`;
  const found = steps[position].gives[0];
  nudged.value = PARAMETERS.find((name) => `d${name}` === found) ?? nudged.value;
  nudgeResult.textContent = "";
}

/** @param {Numbers} numbers */
function verdict({ L, newL }) {
  const again = "Again takes another step, from the new parameters.";
  if (newL < L) return `The loss fell. ${again}`;
  if (newL > L) return "The loss rose: the step overshot. Lower the learning rate.";
  return "The loss did not move.";
}

function goAgain() {
  const numbers = workOut(given);
  const updated = PARAMETERS.map((name) => [name, Number(numbers[`new${name}`].toFixed(6))]);
  restart({ ...given, ...Object.fromEntries(updated) });
}

/** @param {Numbers} numbers */
function restart(numbers) {
  given = { ...numbers };
  settle();
  fault.textContent = "";
  go(0);
}

/** Each field shows the number that the sums use. */
function settle() {
  settled = given;
  for (const field of fields) field.value = String(given[field.name]);
}

function readFields() {
  given = { ...settled };
  fault.textContent = "";
  for (const { name, valueAsNumber: value } of fields) {
    const lowest = name === "lr" ? 0 : -LARGEST;
    const rule = `${symbol(name)} must be a number from ${lowest} to ${LARGEST}`;
    if (value >= lowest && value <= LARGEST) given[name] = value;
    else fault.textContent = `${rule}, so it stays ${given[name]}.`;
  }
  go(position);
}

function showNudge() {
  const name = nudged.value;
  const { up, down, slope } = nudge(given, name);
  const [above, below] = [written(up, 7), written(down, 7)];
  const gradient = workOut(given)[`d${name}`];
  const isApart = Math.abs(slope - gradient) > 1e-4;
  nudgeResult.replaceChildren(
    `Move ${symbol(name)} up and down by ${EPSILON}, and measure the loss: `,
    `(${above} − ${below}) / ${2 * EPSILON} = `,
    make("b", {}, written(slope, 4)),
    ". Backprop gives ",
    make("b", {}, written(gradient, 4)),
    isApart ? ". With numbers this large, the loss curves even within so small a nudge." : ".",
  );
}

next.classList.add("md-button--primary");
slider.oninput = () => go(slider.valueAsNumber - 1);
nudged.append(...PARAMETERS.map((name) => new Option(symbol(name), name)));
nudged.onchange = showNudge;
restart(original);
// After Back, a browser puts the reader's numbers in the controls again, with no event on them.
addEventListener("pageshow", () => {
  position = slider.valueAsNumber - 1;
  readFields();
  settle();
});
// Last, so that a script that is cut short leaves the static example and its notice.
worked.before(
  make(
    "div",
    { id: "stepper", className: "stepper" },
    diagram,
    make("div", { className: "row" }, back, next, slider, counter),
    panel,
    make("div", { className: "row" }, button("Nudge", showNudge), nudged, "to test its gradient"),
    nudgeResult,
    make(
      "details",
      { className: "example" },
      make("summary", {}, "Change the numbers"),
      make(
        "div",
        { className: "fields" },
        ...fields.map((f) => make("label", {}, symbol(f.name), f)),
      ),
      fault,
      make(
        "p",
        {},
        button("Restore the first numbers", () => restart(original)),
      ),
    ),
  ),
);
