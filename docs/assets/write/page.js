// The page's controls and messages.

import { find, say } from "../dom.js";
import { listed, nameOf, straightened } from "./letters.js";
import { clearPictures, showPictures } from "./pictures.js";
import { Writer } from "./writer.js";

const LETTERS_A_PRESS = 400;
const LETTERS_A_PICTURE = 10; // while it writes: more pictures would only flicker, and slow it
const MOST_PROMPT_SHOWN = 1000; // a pasted book would be laid out again for each new letter

const prompt = find("#prompt", HTMLTextAreaElement);
const slider = find("#temperature", HTMLInputElement);
const button = (/** @type {string} */ id) => find(`#${id}`, HTMLButtonElement);
const show = (/** @type {string} */ id, /** @type {string} */ text) =>
  say(find(`#${id}`, Element), text);

/**
 * @param {Writer} writer
 * @param {string[]} alphabet
 */
function statusOf({ prompt, written, owed }, alphabet) {
  if (!prompt.length) return "Type a letter or more for it to go on from.";
  if (owed) return "Writing…";
  if (!written.length) return "Press Write, or type your own prompt.";
  const last = nameOf(alphabet[written[written.length - 1]]);
  return `It wrote ${written.length > 1 ? `${written.length} letters, ending with ` : ""}${last}.`;
}

/**
 * @param {Writer} writer
 * @param {string[]} alphabet
 */
function render(writer, alphabet) {
  const decode = (/** @type {number[]} */ ids) => ids.map((id) => alphabet[id]).join("");
  const cut = writer.prompt.length > MOST_PROMPT_SHOWN ? "…" : "";
  show("read", cut + decode(writer.prompt.slice(-MOST_PROMPT_SHOWN)));
  show("written", decode(writer.written));
  show("status", statusOf(writer, alphabet));
  show("write", writer.owed ? "Stop" : "Write");
  show("temperature-shown", writer.temperature.toFixed(1));
  for (const id of ["write", "one-letter", "clear"]) button(id).disabled = !writer.prompt.length;
  find("#writer-pictures", Element).setAttribute("aria-busy", `${writer.isBusy}`);
  if (!writer.prediction) clearPictures();
  else if (writer.owed % LETTERS_A_PICTURE === 0) {
    showPictures(writer.prediction, alphabet, writer.temperature);
  }
}

/**
 * @param {Worker} worker
 * @param {{ alphabet: string[], context: number }} model
 */
function offerWriting(worker, { alphabet, context }) {
  const writer = new Writer(worker, context, () => render(writer, alphabet));
  const readPrompt = () => {
    const letters = [...prompt.value].map((letter) => straightened(letter, alphabet));
    const unknown = [...new Set(letters)].filter((letter) => !alphabet.includes(letter));
    show("unknown", unknown.length ? `Not in its alphabet, so left out: ${listed(unknown)}.` : "");
    writer.startFrom(letters.map((letter) => alphabet.indexOf(letter)).filter((id) => id >= 0));
  };
  prompt.oninput = button("clear").onclick = readPrompt;
  button("write").onclick = () => writer.write(writer.owed ? 0 : LETTERS_A_PRESS);
  button("one-letter").onclick = () => writer.write(1);
  slider.oninput = () => {
    writer.temperature = slider.valueAsNumber;
    render(writer, alphabet);
  };
  const readControls = () => {
    writer.temperature = slider.valueAsNumber;
    if (!writer.written.length) readPrompt();
  };
  readControls();
  // After Back, a browser refills the controls once the page has loaded, with no event on them.
  addEventListener("pageshow", readControls);
}

const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
worker.onerror = () => {
  show("status", "This page's scripts could not be run. Reload, or try a newer browser.");
};
worker.onmessage = (/** @type {MessageEvent} */ { data }) => {
  if (!data.error) return offerWriting(worker, data);
  show("status", `The model could not be loaded: ${data.error}. Reload to try again.`);
};
