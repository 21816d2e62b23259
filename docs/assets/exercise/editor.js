// prism-code-editor, set up for Python and for a keyboard that must be able to leave.

import { make } from "../dom.js";
import { FOLDER } from "./python.js";

/** @typedef {{ container: HTMLElement, textarea: HTMLTextAreaElement, value: string }} Editor */

/** The function that makes an editor. If a file of it fails, the error names that file. */
export async function loadEditor() {
  const url = (/** @type {string} */ name) => new URL(`editor/${name}`, FOLDER).href;
  const lost = (/** @type {string} */ name) => new Error(`the file editor/${name} did not load`);
  const styles = new Promise((onload, reject) => {
    const onerror = () => reject(lost("layout.css"));
    const href = url("layout.css");
    document.head.append(make("link", { rel: "stylesheet", href, onload, onerror }));
  });
  const scripts = [
    "index.js",
    "extensions/commands/index.js",
    "languages/python.js",
    "prism/languages/python.js",
  ].map((name) => import(url(name)).catch(() => Promise.reject(lost(name))));
  const [{ createEditor }, commands] = await Promise.all([...scripts, styles]);

  /**
   * @param {string} value
   * @param {() => void} onCheck
   * @returns {Editor}
   */
  return (value, onCheck) => {
    const { Tab, "8+Tab": shiftTab, Enter, "Mod+/": comment } = commands.defaultKeymap;
    let isEditing = false; // until then, Tab passes through
    const keys = {
      Enter,
      "Mod+/": comment,
      Tab: (/** @type {Editor} */ editor) => isEditing && Tab(editor),
      "Shift+Tab": (/** @type {Editor} */ editor) => isEditing && shiftTab(editor),
      "Mod+Enter": () => {
        onCheck();
        return true;
      },
    };
    const options = { language: "python", value, tabSize: 4, wordWrap: true };
    const editor = createEditor(null, options, commands.editHistory());
    editor.addExtensions(commands.editorCommands(keys, [])); // no pairs close by themselves
    editor.keyCommandMap.Escape = () => {
      isEditing = false;
    };
    editor.textarea.setAttribute("autocorrect", "off");
    for (const type of ["click", "input", "blur"]) {
      editor.textarea.addEventListener(type, () => {
        isEditing = type !== "blur";
      });
    }
    return editor;
  };
}
