// The page's controls and messages. Any change starts the picture again from its noise.

/** @import { Sequential } from "../engine/sequential.js" */

import { find, say } from "../dom.js";
import { download } from "../engine/download.js";
import { load } from "../engine/load.js";
import { noiseOf, path } from "./flow.js";
import { showMoment, showStart } from "./pictures.js";

const MILLISECONDS = 1600; // from noise to digit, however many sampling steps that takes

const input = (/** @type {string} */ selector) => find(selector, HTMLInputElement);
const button = (/** @type {string} */ id) => find(`#${id}`, HTMLButtonElement);
const show = (/** @type {string} */ id, /** @type {string} */ text) =>
  say(find(`#${id}`, Element), text);
const controls = find("#controls", HTMLElement);
const pictures = find("#pictures", Element);
const lessMotion = matchMedia("(prefers-reduced-motion: reduce)");

let timer = 0;

function readControls() {
  const settings = {
    digit: Number(input("[name=digit]:checked").value),
    count: input("#count").valueAsNumber,
    guidance: input("#guidance").valueAsNumber,
    // In the history's entry, so that Back and reload find the same noise.
    seed: Number(history.state?.seed ?? 1),
  };
  show("count-shown", `${settings.count}`);
  show("guidance-shown", settings.guidance.toFixed(1));
  return settings;
}

/** @param {Sequential} network */
function play(network) {
  clearTimeout(timer);
  const settings = readControls();
  const { digit, count, guidance, seed } = settings;
  const noise = noiseOf(seed);
  const moments = path(network, noise, settings);
  const pause = lessMotion.matches ? 0 : MILLISECONDS / count;

  /** @param {number} done */
  function advance(done) {
    const moment = moments.next().value;
    if (moment) showMoment(moment, done, count);
    if (done === count) finish();
    else if (pause) timer = setTimeout(advance, pause, done + 1);
    else advance(done + 1);
  }
  function finish() {
    const steps = `${count} sampling step${count > 1 ? "s" : ""}`;
    show("status", `Digit ${digit} from noise ${seed}: ${steps}, guidance ${guidance}.`);
    pictures.setAttribute("aria-busy", "false");
  }
  showStart(noise);
  show("status", "Drawing…");
  pictures.setAttribute("aria-busy", "true");
  timer = setTimeout(advance, pause, 1);
}

controls.oninput = readControls;
readControls();
const network = await download("digit-flow", load).catch((error) => {
  show("status", `The network could not be loaded: ${error.message}. Reload to try again.`);
});
if (network) {
  const restart = () => play(network);
  controls.oninput = button("again").onclick = restart;
  button("new-noise").onclick = () => {
    history.replaceState({ seed: readControls().seed + 1 }, "");
    restart();
  };
  button("again").disabled = button("new-noise").disabled = false;
  restart();
  // After Back, a browser refills the controls once the page has loaded, with no event on them.
  addEventListener("pageshow", restart);
}
