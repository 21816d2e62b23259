// The tutorial's notebook, with the reader's answers in place of the stubs.

import { make } from "../dom.js";
import { download } from "./download.js";

/**
 * @param {URL} url
 * @param {Record<string, string>} answers By checker.
 */
export async function saveNotebook(url, answers) {
  const notebook = JSON.parse(await (await download(url)).text());
  for (const cell of notebook.cells) {
    /** @type {string[]} */
    const checkers = (cell.metadata.scratchdl?.exercises ?? []).filter(
      (/** @type {string} */ checker) => checker in answers,
    );
    if (!checkers.length) continue;
    const [prompt, ...lines] = [cell.source].flat().join("").split("\n");
    const checks = lines.filter((line) => line.startsWith("print(sd.exercises.check_"));
    const parts = [...checkers.map((checker) => answers[checker].trimEnd()), ...checks];
    cell.source = `${prompt}\n${parts.join("\n\n\n")}`;
  }
  const file = new Blob([JSON.stringify(notebook, null, 1)], { type: "application/x-ipynb+json" });
  const href = URL.createObjectURL(file);
  make("a", { href, download: url.pathname.split("/").at(-1) }).click();
}
