// The worked example's numbers, from the engine.
// docs/_hooks/rendering/stepper_steps.py names them.

import { Sigmoid } from "../engine/activations.js";
import { Linear } from "../engine/linear.js";
import { squaredError } from "../engine/losses.js";
import { SGD } from "../engine/optim.js";
import { Sequential } from "../engine/sequential.js";
import { map, tensor } from "../engine/tensor.js";

/** @typedef {Record<string, number>} Numbers */

export const EPSILON = 0.01;
const LABELS = [0]; // so that Y is (1, 0)

/** @param {string} name A tensor's. */
const entries = (name) =>
  (name.includes("W") ? [11, 12, 21, 22] : [1, 2]).map((place) => `${name}_${place}`);

export const PARAMETERS = ["W1", "b1", "W2", "b2"].flatMap(entries);

/**
 * Every value and gradient, then the values after one update.
 * @param {Numbers} given The input, the parameters and the learning rate.
 */
export function workOut(given) {
  /** @type {(name: string, shape: number[]) => ReturnType<typeof tensor>} */
  const read = (name, shape) =>
    tensor(
      entries(name).map((entry) => given[entry]),
      shape,
    );
  const numbers = { ...given };
  /** @type {(name: string, values: Float32Array) => void} */
  const write = (name, values) => {
    for (const [i, entry] of entries(name).entries()) numbers[entry] = values[i];
  };

  const [first, second] = [1, 2].map((l) => new Linear(read(`W${l}`, [2, 2]), read(`b${l}`, [2])));
  const [X, sigmoid] = [read("X", [1, 2]), new Sigmoid()];
  const model = new Sequential([first, sigmoid, second], squaredError);

  /** @param {string} prefix */
  function forward(prefix) {
    const [Z1] = first.forward(X);
    const [A1] = sigmoid.forward(Z1);
    const [Z2] = second.forward(A1);
    const A2 = squaredError.output(Z2);
    const [L, dZ2] = squaredError.forward(Z2, LABELS);
    const [W1, b1, W2, b2] = model.parameters;
    for (const [name, { data }] of Object.entries({ X, Z1, A1, Z2, A2, W1, b1, W2, b2 })) {
      write(prefix + name, data);
    }
    numbers[`${prefix}L`] = L;
    return { A1, A2, dZ2 };
  }

  const { A1, A2, dZ2 } = forward("");
  const dA2 = map(A2, (a, j) => 2 * (a - given[`Y_${j + 1}`])); // the loss keeps this to itself
  const dA1 = second.backward(dZ2, A1);
  const dZ1 = sigmoid.backward(dA1, A1);
  first.backward(dZ1, X);
  for (const [name, { data }] of Object.entries({ dA2, dZ2, dA1, dZ1 })) write(name, data);
  for (const [i, name] of ["dW1", "db1", "dW2", "db2"].entries()) {
    write(name, model.parameters[i].grad);
  }
  new SGD(model.parameters, given.lr).step();
  forward("new");
  return numbers;
}

/**
 * Measure a gradient with no calculus, from the loss a little above and below.
 * @param {Numbers} given
 * @param {string} name
 */
export function nudge(given, name) {
  const [up, down] = [EPSILON, -EPSILON].map(
    (shift) => workOut({ ...given, [name]: given[name] + shift }).L,
  );
  return { up, down, slope: (up - down) / (2 * EPSILON) };
}

/**
 * @param {number} value
 * @param {number} places
 */
export const written = (value, places) => String(Number(value.toFixed(places))).replace("-", "−");
