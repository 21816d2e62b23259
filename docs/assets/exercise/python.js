// Python in a worker: fetched once, started when it is needed, and replaced when it is stopped.

/** @import { Verdict } from "./store.js" */

import { downloadPacked } from "./download.js";

/**
 * @typedef {object} Request
 * @property {string} exercise
 * @property {string} name
 * @property {string} answer
 * @property {number} cellsBefore
 * @property {string[]} answersBefore
 */

export const FOLDER = new URL("../../python/", import.meta.url);

export class Python {
  /** @type {Record<string, ArrayBuffer>} */
  #files = {};
  /** @type {Promise<void> | undefined} */
  #fetched;
  /** @type {Worker | undefined} */
  #worker;
  /** @type {Map<number, { resolve: (verdict: Verdict) => void, reject: (error: Error) => void }>} */
  #waiting = new Map();
  #asked = 0;
  isReady = false;
  onProgress = (_received = 0, _total = 0) => {};
  onReady = () => {};

  /** @param {Record<string, number>} sizes Of the files to download, by name. */
  constructor(sizes) {
    this.sizes = sizes;
  }

  get isFetched() {
    return Object.keys(this.sizes).every((file) => this.#files[plain(file)]);
  }

  /** After a failure, the next call tries again. */
  async start() {
    this.#fetched ??= this.#fetch();
    try {
      await this.#fetched;
    } catch (error) {
      this.#fetched = undefined;
      const reason = error instanceof Error ? error.message : error;
      throw new Error(`Python could not load: ${reason}. Press Check to try again.`);
    }
    this.#worker ??= this.#launch();
    return this.#worker;
  }

  /**
   * @param {Request} request
   * @returns {Promise<Verdict>}
   */
  check(request) {
    const id = ++this.#asked;
    /** @type {Promise<Verdict>} */
    const verdict = new Promise((resolve, reject) => {
      this.#waiting.set(id, { resolve, reject });
      const ask = (/** @type {Worker} */ worker) => worker.postMessage({ id, request });
      this.start().then((worker) => this.#waiting.has(id) && ask(worker), reject);
    });
    return verdict.finally(() => this.#waiting.delete(id));
  }

  /** Nothing but the end of its worker interrupts Python. @param {string} reason */
  stop(reason) {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.isReady = false;
    for (const { reject } of this.#waiting.values()) reject(new Error(reason));
    this.#waiting.clear();
  }

  async #fetch() {
    const missing = Object.entries(this.sizes).filter(([file]) => !this.#files[plain(file)]);
    const total = missing.reduce((sum, [, size]) => sum + size, 0);
    const received = missing.map(() => 0);
    let hasFailed = false;
    this.onProgress(0, total);
    const downloads = missing.map(async ([file, size], index) => {
      this.#files[plain(file)] = await downloadPacked(new URL(file, FOLDER), size, (bytes) => {
        received[index] = bytes;
        const sum = received.reduce((a, b) => a + b);
        if (!hasFailed) this.onProgress(sum, total);
      });
    });
    await Promise.all(downloads).catch((error) => {
      hasFailed = true;
      throw error;
    });
  }

  #launch() {
    const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    worker.onerror = () => this.#crash("the file worker.js did not load");
    worker.onmessage = ({ data }) => {
      if (data.crash) return this.#crash(data.crash);
      if (data.id) return this.#waiting.get(data.id)?.resolve(data.verdict);
      this.isReady = true;
      this.onReady();
    };
    worker.postMessage({ files: this.#files });
    return worker;
  }

  /** @param {string} cause */
  #crash(cause) {
    const what = this.isReady ? "crashed" : "could not start";
    this.stop(`Python ${what}: ${cause}. Press Check to try again.`);
    this.onReady();
  }
}

/** A published file's name, without its digest. @param {string} file */
function plain(file) {
  return file.replace(/\.\w+\.bin$/, "");
}
