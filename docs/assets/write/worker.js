// The GPT, away from the page, so that the page never waits. It first sends what it knows of
// the model, and then a prediction for each text that it is sent.

import { download } from "../engine/download.js";
import { GPT } from "./gpt.js";

download("shakespeare", (contents) => new GPT(contents)).then(
  (gpt) => {
    self.onmessage = ({ data: ids }) => postMessage(gpt.predict(ids));
    postMessage({ alphabet: gpt.alphabet, context: gpt.context });
  },
  (error) => postMessage({ error: error.message }),
);
