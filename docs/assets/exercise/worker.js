// Runs Pyodide on files that the page has fetched, and answers each request with a verdict.

/** @import { Request } from "./python.js" */

const CODE = "/course"; // a folder in Pyodide's own file system

/** @type {Promise<(request: Request) => unknown>} */
let started;

/** @param {Record<string, ArrayBuffer>} files */
async function start(files) {
  // Pyodide asks for its parts by name. Nothing that it asks for reaches the network.
  self.fetch = async (address) => {
    const file = files[String(address).split("/").at(-1) ?? ""];
    const headers = { "Content-Type": "application/wasm" }; // which only that file is asked for
    return new Response(file, { status: file ? 200 : 404, headers });
  };
  // It would only log a failure to compile, and then wait for ever.
  const instantiate = WebAssembly.instantiateStreaming;
  WebAssembly.instantiateStreaming = (source, imports) => {
    const result = instantiate(source, imports);
    result.catch(crash);
    return result;
  };
  const text = (/** @type {string} */ name) => new TextDecoder().decode(files[name]);
  const load = (/** @type {string} */ name) =>
    import(URL.createObjectURL(new Blob([files[name]], { type: "text/javascript" })));

  const { loadPyodide } = await load("pyodide.mjs");
  const indexURL = new URL("../../python/", import.meta.url).href;
  const pyodide = await loadPyodide({
    indexURL,
    packageBaseUrl: indexURL,
    lockFileContents: text("pyodide-lock.json"),
    createPyodideModule: (await load("pyodide.asm.mjs")).default,
    env: { PYTHONPATH: CODE },
  });
  for (const name of ["numpy.zip", "checkers.zip"]) {
    pyodide.unpackArchive(files[name], "zip", { extractDir: CODE });
  }
  pyodide.runPython("import importlib; importlib.invalidate_caches()");
  const judging = pyodide.pyimport("judging");
  judging.start(CODE);
  postMessage({});

  /** @type {string[]} */
  const cells = JSON.parse(text("cells.json"));
  return (/** @type {Request} */ { cellsBefore, answersBefore, ...request }) => {
    const earlier = [...cells.slice(0, cellsBefore), ...answersBefore];
    return JSON.parse(judging.reply(JSON.stringify({ ...request, earlier })));
  };
}

/** @param {unknown} error */
function crash(error) {
  postMessage({ crash: String(error).trim().split("\n").at(-1) });
}

self.onmessage = async ({ data: { files, id, request } }) => {
  try {
    if (files) started = start(files);
    const judge = await started;
    if (request) postMessage({ id, verdict: judge(request) });
  } catch (error) {
    crash(error);
  }
};
