// What a reader sees of one exercise: the editor, its buttons, and the verdict.

/** @import { Editor } from "./editor.js" */
/** @import { Verdict } from "./store.js" */

import { make, say } from "../dom.js";
import { FOLDER } from "./python.js";

const KEYS = "Tab indents, Esc and then Tab leaves, and Ctrl+Enter checks. ";

export class Panel {
  check = make("button", { className: "md-button md-button--primary" }, "Check");
  stop = make("button", { className: "md-button", hidden: true }, "Stop");
  #bar = make("progress", { ariaLabel: "Loading Python" });
  #loaded = make("span");
  #loading = make("span", { className: "exercise-loading", hidden: true }, this.#bar, this.#loaded);
  #status = make("div", { className: "exercise-status" });
  #output = make("pre", { className: "exercise-output", tabIndex: 0, hidden: true });

  /**
   * @param {HTMLElement} root
   * @param {Editor} editor
   * @param {(words: string) => HTMLElement} notebookLink
   */
  constructor(root, editor, notebookLink) {
    this.notebookLink = notebookLink;
    this.#status.setAttribute("role", "status");
    const keys = make("span", { className: "exercise-keys", id: `${root.id}-keys` }, KEYS);
    editor.textarea.id = `${root.id}-code`;
    editor.textarea.setAttribute("aria-describedby", keys.id);
    root.replaceChildren(
      make("label", { className: "exercise-label", htmlFor: editor.textarea.id }, "Your answer"),
      editor.container,
      make("div", { className: "exercise-buttons" }, this.check, this.stop, this.#loading),
      this.#status,
      this.#output,
      make(
        "p",
        { className: "exercise-note" },
        keys,
        "This runs in your browser, on a small stand-in for torch that is not PyTorch (",
        make("a", { href: new URL("licences.txt", FOLDER) }, "licences"),
        "). ",
        notebookLink("Save the notebook with your answers"),
        ".",
      ),
    );
  }

  /** @param {boolean} isBusy */
  setBusy(isBusy) {
    if (!isBusy && document.activeElement === this.stop) this.check.focus();
    this.stop.hidden = !isBusy;
  }

  /** With no arguments, the loading is over. @param {number} received @param {number} total */
  showLoading(received = 0, total = 0) {
    const megabytes = (/** @type {number} */ bytes) => (bytes / 1e6).toFixed(1);
    this.#loading.hidden = !total;
    Object.assign(this.#bar, { max: total || 1, value: received });
    const fetching = `Loading Python: ${megabytes(received)} of ${megabytes(total)} MB`;
    say(this.#loaded, received < total ? fetching : "Starting Python, which takes some seconds");
  }

  /** A verdict stays in sight while the reader acts on it, but no longer counts. */
  outdate() {
    if (!this.#status.dataset.state) return;
    this.#status.dataset.state = "";
    this.#status.prepend(make("p", { className: "exercise-note" }, "Before your last change:"));
  }

  /** @param {Partial<Verdict>} verdict With no state, it is only news. */
  show({ state = "", message = "", output = "" }) {
    const [first, ...details] = message.split("\n");
    const words = first.split("`").map((part, i) => (i % 2 ? make("code", {}, part) : part));
    if (state === "lacking") {
      words.push(" Check the spelling, write it another way, or do it in ");
      words.push(this.notebookLink("the notebook"), ".");
    }
    this.#status.dataset.state = state;
    this.#status.replaceChildren(
      ...(message ? [make("p", {}, ...words)] : []),
      ...(details.length ? [make("pre", { tabIndex: 0 }, details.join("\n"))] : []),
    );
    this.#output.textContent = output;
    this.#output.hidden = !output;
  }
}
