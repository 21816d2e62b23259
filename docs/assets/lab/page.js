// The lab's buttons.

/** @import { Measures } from "./measure.js" */
/** @import { Settings } from "./settings.js" */
/** @import { Session } from "./views.js" */

import { find, make, say } from "../dom.js";
import { followAddress, writeAddress } from "./address.js";
import { buildForm } from "./form.js";
import { pythonScript } from "./python.js";
import { defaults, fromAddress, isImages, SETTINGS, toAddress } from "./settings.js";
import { Trainer } from "./trainer.js";
import { showRun } from "./views.js";

const FRAME_MILLISECONDS = 50; // or a small network would be done before anyone saw it learn
const CALM_MILLISECONDS = 2000; // between pictures, for a reader who asks for less motion
const SLOW_MILLISECONDS = 10_000;

const button = (/** @type {string} */ id) => find(`#lab-${id}`, HTMLButtonElement);
const lab = find("#lab", HTMLElement);
const presets = find("#lab-presets", HTMLSelectElement);
const progress = find("#lab-progress", HTMLProgressElement);
const tell = (/** @type {string} */ text) => say(find("#lab-status", Element), text);
const calm = matchMedia("(prefers-reduced-motion: reduce)");

let settings = defaults();
/** @type {Session | null} Null until the data is there. */
let session = null;
/** @type {Promise<void>} */
let starting;
/** @type {symbol | null} Names the loop that may go on training. */
let training = null;

const trainer = new Trainer((name, bytes, total) => {
  if (name === settings.data && total) progress.value = bytes / total;
});
const showSettings = buildForm((chosen) => {
  writeAddress(toAddress(chosen), isImages(chosen.data) !== isImages(settings.data));
  showFaults([]);
  start(chosen);
});

/** @param {string[]} faults */
function showFaults(faults) {
  say(find("#lab-faults", Element), faults.slice(0, 3).join(" "));
}

function showButtons() {
  const diverged = session?.measures.diverged;
  say(button("train"), training ? "Pause" : "Train");
  button("step").disabled = button("download").disabled = !session || Boolean(diverged);
  button("copy").disabled = !session;
  lab.classList.toggle("waiting", !session);
}

/** @param {Settings} chosen */
function start(chosen) {
  const mine = { ...chosen };
  [settings, session, training] = [mine, null, null];
  showSettings(settings);
  const isChosen = (/** @type {HTMLOptionElement} */ { value }) =>
    value && toAddress(fromAddress(value).settings) === toAddress(settings);
  presets.value = [...presets.options].find(isChosen)?.value ?? "";
  const name = SETTINGS.data.choices?.[settings.data];
  tell(`Loading ${name}…`);
  say(find("#lab-copied", Element), "");
  progress.removeAttribute("value");
  progress.hidden = false;
  showButtons();
  setTimeout(() => {
    if (settings !== mine || progress.hidden) return;
    tell(`${name} has not arrived yet. Wait, or check your connection and reload.`);
  }, SLOW_MILLISECONDS);

  starting = trainer.ask("start", mine).then(
    (about) => {
      if (settings !== mine) return;
      progress.hidden = true;
      session = { ...about, settings, history: [] };
      showSettings(settings, about.available);
      say(find("#lab-python", Element), pythonScript(settings, about));
      note(session, about.measures);
      show(training ? "Training…" : "Untrained. Press Train.");
    },
    (error) => {
      if (settings !== mine) return;
      progress.hidden = true;
      training = null;
      tell(`${name} could not be loaded: ${error.message}. Press Train to try again.`);
      showButtons();
    },
  );
}

/**
 * @param {Session} to
 * @param {Measures} measures
 */
function note(to, measures) {
  const { steps, epoch, ended, diverged, trainLoss, heldOutLoss } = measures;
  // Numbers that overflowed make no pictures, so those of the look before stay.
  const scores = { steps, epoch, ended, diverged, trainLoss, heldOutLoss };
  to.measures = diverged ? { ...to.measures, ...scores } : measures;
  const { layers, saturated } = measures;
  to.history.push({ epoch, trainLoss, heldOutLoss, layers, saturated });
}

/** @param {string} status What to say unless the run has ended. */
function show(status) {
  if (!session) return;
  const { ended, diverged, accuracy } = session.measures;
  const result = diverged ? "Stopped." : `Done: ${(100 * accuracy).toFixed(1)}%.`;
  tell(ended ? `${result} Train starts it again.` : status);
  showRun(session);
  showButtons();
}

/** @param {boolean} watched Whether to show the way, or only the end. */
async function train(watched) {
  const hasFailed = !session && progress.hidden;
  if (hasFailed || session?.measures.ended) start(settings);
  const me = Symbol();
  training = me;
  showButtons();
  await starting;
  const mine = session;
  for (let shownAt = -Infinity; mine && training === me; ) {
    const frame = new Promise((done) => setTimeout(done, watched ? FRAME_MILLISECONDS : 0));
    note(mine, await trainer.ask("advance", watched));
    if (session !== mine) return;
    if (mine.measures.ended) training = null;
    const isDue = watched && performance.now() - shownAt > (calm.matches ? CALM_MILLISECONDS : 0);
    if (isDue || !training) {
      show(training ? "Training…" : "Paused.");
      shownAt = performance.now();
    }
    await frame;
  }
}

function pause() {
  training = null;
  showButtons();
  show("Paused.");
}

/** @param {string} address Settings, or a preset's name. */
function open(address) {
  const { settings, faults } = fromAddress(presets.namedItem(address)?.value ?? address);
  showFaults(faults);
  start(settings);
  if (!address) train(false); // so that the page opens on a finished run
}

/** On a phone the buttons follow the reader down the page, away from what they change. */
function bringResultIntoView() {
  const isFollowing = getComputedStyle(find(".lab-bar", Element)).position === "sticky";
  const isOnCharts = find(".lab-charts", Element).getBoundingClientRect().top < innerHeight / 2;
  if (isFollowing && !isOnCharts) find(".lab-result", Element).scrollIntoView({ block: "nearest" });
}

for (const id of ["train", "step"]) button(id).addEventListener("click", bringResultIntoView);
button("train").onclick = () => (training ? pause() : train(true));
button("reset").onclick = () => start(settings);
button("step").onclick = async () => {
  const mine = session;
  pause();
  if (mine) note(mine, await trainer.ask("step"));
  if (session === mine) show("Paused.");
};
button("copy").onclick = async () => {
  const script = find("#lab-python", HTMLElement);
  find("#lab-script", HTMLDetailsElement).open = true;
  try {
    await navigator.clipboard.writeText(script.textContent);
    say(find("#lab-copied", Element), "Copied.");
  } catch {
    say(find("#lab-copied", Element), "The browser refused. Copy the script from below.");
  }
};
button("download").onclick = async () => {
  const download = `lab-${settings.data}.safetensors`;
  make("a", { download, href: URL.createObjectURL(await trainer.ask("save")) }).click();
};
presets.onchange = () => {
  const { id } = presets.selectedOptions[0];
  writeAddress(id, true);
  open(id);
};

find("#lab-loading", Element).remove();
lab.hidden = false;
// A browser restores the reader's place before the lab is there, and so would land in the guide.
new IntersectionObserver((changes) => {
  history.scrollRestoration = changes.at(-1)?.isIntersecting ? "manual" : "auto";
}).observe(lab);
followAddress(open);
