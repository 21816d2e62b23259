// Loading a data set that the build cut. docs/_hooks/kernel/site_lab.py describes the files.

/** @import { Tensor } from "../engine/tensor.js" */

import { decodeWhole } from "../engine/download.js";
import { row, zeros } from "../engine/tensor.js";

/** @typedef {{ X: Tensor, labels: Float32Array }} Examples */
/** @typedef {{ train: Examples, heldOut: Examples, test: Examples, classes: string[] }} Data */
/** @typedef {(bytes: number, total: number) => void} OnProgress The total is 0 if unknown. */

export const SIDE = 28;
const GREYS = 16;
const PATIENCE_SECONDS = 15;
const CUT_OFF = "the connection failed";

/**
 * @param {string} name
 * @param {OnProgress} onProgress
 * @returns {Promise<Data>}
 */
export async function loadData(name, onProgress = () => {}) {
  const url = new URL(`../../lab/data/${name}.safetensors`, import.meta.url);
  const file = await download(url, onProgress);
  return unpack(file).catch((cause) => {
    throw new Error("the file is cut short or damaged", { cause });
  });
}

/**
 * Examples `from` up to `to`, sharing their memory.
 * @param {Examples} examples
 * @param {number} from
 * @param {number} to
 * @returns {Examples}
 */
export function slice({ X, labels }, from, to) {
  const [part, d] = [labels.subarray(from, to), X.shape[1]];
  return { X: { data: X.data.subarray(from * d, to * d), shape: [part.length, d] }, labels: part };
}

/**
 * A slow download may take as long as it needs, but a silent one is given up.
 * @param {URL} url
 * @param {OnProgress} onProgress
 */
async function download(url, onProgress) {
  const stall = new AbortController();
  const giveUp = () => stall.abort(new Error(`nothing arrived for ${PATIENCE_SECONDS} seconds`));
  let timer = setTimeout(giveUp, 1000 * PATIENCE_SECONDS);
  try {
    const response = await fetch(url, { signal: stall.signal });
    if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
    const [reader, chunks] = [response.body.getReader(), /** @type {BlobPart[]} */ ([])];
    for (let bytes = 0; ; ) {
      const { done, value } = await reader.read();
      if (done) return await new Blob(chunks).arrayBuffer();
      chunks.push(value);
      bytes += value.length;
      onProgress(bytes, Number(response.headers.get("Content-Length")));
      clearTimeout(timer);
      timer = setTimeout(giveUp, 1000 * PATIENCE_SECONDS);
    }
  } catch (error) {
    // fetch raises a TypeError for any fault of the network, and each browser words it anew.
    throw stall.signal.reason ?? (error instanceof TypeError ? new Error(CUT_OFF) : error);
  } finally {
    clearTimeout(timer);
  }
}

/** @param {ArrayBuffer} file */
async function unpack(file) {
  const { tensors, metadata } = await decodeWhole(file);
  const { counts, classes } = JSON.parse(metadata.about);
  const labels = tensors.labels.data;
  const all = { X: tensors.points ?? (await cutSheet(tensors.sheet, labels.length)), labels };
  const [train, heldOut] = counts;
  return {
    train: slice(all, 0, train),
    heldOut: slice(all, train, train + heldOut),
    test: slice(all, train + heldOut, labels.length),
    classes,
  };
}

/**
 * @param {Tensor} webp The bytes of a picture that holds `n` images in rows.
 * @param {number} n
 */
async function cutSheet(webp, n) {
  const sheet = await createImageBitmap(new Blob([new Uint8Array(webp.data)]));
  const strip = new OffscreenCanvas(sheet.width, SIDE).getContext("2d", {
    willReadFrequently: true,
  });
  if (!strip) throw new Error("There is no canvas.");
  const [X, columns] = [zeros([n, SIDE * SIDE]), sheet.width / SIDE];
  for (let first = 0; first < n; first += columns) {
    strip.drawImage(sheet, 0, (-first / columns) * SIDE);
    const { data, width } = strip.getImageData(0, 0, sheet.width, SIDE);
    for (let column = 0; column < columns; column++) {
      const image = row(X, first + column);
      for (let q = 0; q < image.length; q++) {
        const red = data[4 * (Math.floor(q / SIDE) * width + column * SIDE + (q % SIDE))];
        // Rounding undoes the slight noise that some browsers add to a canvas, for privacy.
        image[q] = Math.round((red / 255) * (GREYS - 1)) / (GREYS - 1);
      }
    }
  }
  return X;
}
