// A tutorial's exercises: each editor, joined to Python and to what the browser keeps.

/** @import { Editor } from "./editor.js" */

import { find, make } from "../dom.js";
import { loadEditor } from "./editor.js";
import { saveNotebook } from "./notebook.js";
import { Panel } from "./panel.js";
import { Python } from "./python.js";
import { keep, recall } from "./store.js";

/** @typedef {{ checker: string, name: string, cellsBefore: number }} Exercise */

const NOT_KEPT = "This browser will not keep your answer. Save the notebook before you leave.";

/** @type {{ notebook: string, downloads: Record<string, number>, exercises: Exercise[] }} */
const settings = JSON.parse(find("#exercise-settings", HTMLScriptElement).text);
const notebook = new URL(settings.notebook, location.href);
const python = new Python(settings.downloads);
/** By checker, in the page's order. @type {Map<string, Editor>} */
const editors = new Map();
/** The one that shows how the loading goes. @type {Panel | undefined} */
let touched;

python.onProgress = (received = 0, total = 0) => touched?.showLoading(received, total);
python.onReady = () => touched?.showLoading();

/** @param {unknown} error */
const reason = (error) => (error instanceof Error ? error.message : String(error));

/**
 * @param {Exercise} exercise
 * @param {HTMLElement} root
 * @param {Awaited<ReturnType<typeof loadEditor>>} makeEditor
 */
function setUp({ checker, name, cellsBefore }, root, makeEditor) {
  const stub = find(".exercise-stub", HTMLElement, root).textContent ?? "";
  const saved = recall(checker);
  const editor = makeEditor(saved?.answer.trim() ? saved.answer : stub, check);
  const editorsBefore = [...editors.values()];
  const panel = new Panel(root, editor, (words) =>
    make("a", { href: notebook, onclick: save }, words),
  );
  let [isBusy, shown] = [false, editor.value];
  editors.set(checker, editor);
  panel.show(saved?.verdict ?? {});

  function touch() {
    if (touched !== panel) touched?.showLoading();
    touched = panel;
    if (!python.isReady && python.isFetched) panel.showLoading(1, 1);
  }

  /** @param {unknown} error */
  function fail(error) {
    panel.showLoading();
    panel.show({ message: reason(error) });
  }

  function warmUp() {
    if (touched) return; // after a failure, only Check tries again
    touch();
    python.start().catch(fail);
  }

  function edit() {
    warmUp();
    if (editor.value === shown) return;
    shown = editor.value;
    const isKept = keep(checker, { answer: shown });
    if (isKept) panel.outdate();
    else panel.show({ message: NOT_KEPT });
  }

  async function check() {
    if (isBusy) return;
    const answer = editor.value;
    const answersBefore = editorsBefore.map(({ value }) => value);
    isBusy = true;
    touch();
    panel.setBusy(true);
    panel.show({ message: "Checking…" });
    try {
      const request = { exercise: checker, name, answer, cellsBefore, answersBefore };
      const verdict = await python.check(request);
      panel.show(verdict);
      if (editor.value === answer) keep(checker, { answer, verdict });
      else panel.outdate();
    } catch (error) {
      fail(error);
    }
    isBusy = false;
    panel.setBusy(false);
  }

  /** @param {Event} event */
  function save(event) {
    event.preventDefault();
    const answers = Object.fromEntries([...editors].map(([key, { value }]) => [key, value]));
    saveNotebook(notebook, answers).catch((error) =>
      panel.show({ message: `The notebook could not be saved: ${reason(error)}.` }),
    );
  }

  editor.textarea.addEventListener("click", warmUp);
  editor.textarea.addEventListener("input", edit);
  panel.check.onclick = check;
  panel.stop.onclick = () => {
    python.stop("Stopped.");
    python.start().catch(fail); // while the reader mends the loop
  };
}

const loading = loadEditor();
for (const exercise of settings.exercises) {
  const root = find(`#answer-${exercise.checker}`, HTMLElement);
  loading.then(
    (makeEditor) => setUp(exercise, root, makeEditor),
    (error) => root.append(make("p", {}, `The editor is off: ${reason(error)}. Reload the page.`)),
  );
}
