// One ReLU hidden layer and softmax. Matrices are flat, with a row for each unit.

function linear(W, b, x) {
  return b.map((sum, unit) => {
    for (let i = 0; i < x.length; i++) sum += W[unit * x.length + i] * x[i];
    return sum;
  });
}

function softmax(logits) {
  const highest = Math.max(...logits);
  const exps = logits.map((z) => Math.exp(z - highest));
  const total = exps.reduce((a, b) => a + b);
  return exps.map((e) => e / total);
}

/** Run the network on 784 pixels, and find what each adds to the answer's lead. */
export function classify(weights, x) {
  const [W1, b1] = [weights["layers.0.weight"], weights["layers.0.bias"]];
  const [W2, b2] = [weights["layers.1.weight"], weights["layers.1.bias"]];
  const hidden = linear(W1, b1, x).map((z) => Math.max(z, 0));
  const logits = linear(W2, b2, hidden);
  const [answer, runnerUp] = [...logits.keys()].sort((i, j) => logits[j] - logits[i]);

  const evidence = new Float32Array(x.length);
  hidden.forEach((activation, unit) => {
    if (activation === 0) return;
    const delta = W2[answer * hidden.length + unit] - W2[runnerUp * hidden.length + unit];
    for (let i = 0; i < x.length; i++) evidence[i] += delta * W1[unit * x.length + i] * x[i];
  });
  return { hidden, probabilities: softmax(logits), answer, evidence };
}
