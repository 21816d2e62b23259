// Fetching one of the site's model files. An error's message is fit to show to a reader.

/** @import { Contents } from "./safetensors.js" */

import { decode } from "./safetensors.js";

/**
 * @template Result
 * @param {string} name
 * @param {(contents: Contents) => Result} open Throws if the contents will not do.
 */
export async function download(name, open) {
  const url = new URL(`../../models/${name}.safetensors`, import.meta.url);
  const lost = () => Promise.reject(new Error("the connection failed"));
  const response = await fetch(url, { cache: "no-cache" }).catch(lost);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  const file = await response.arrayBuffer().catch(lost);
  try {
    return open(await decodeWhole(file));
  } catch (cause) {
    throw new Error("the file is damaged", { cause });
  }
}

/**
 * As `decode`, but it throws unless the numbers and the layers' description match their checksums.
 * @param {ArrayBuffer} file
 */
export async function decodeWhole(file) {
  const contents = decode(file);
  const { tensors, metadata } = contents;
  const numbers = Object.keys(tensors)
    .sort()
    .map((name) => tensors[name].data.slice());
  await checkSum(numbers, metadata.sha256);
  await checkSum([metadata.model], metadata.model_sha256);
  return contents;
}

/**
 * A browser can compute a checksum only on a secure page.
 * @param {BlobPart[]} parts
 * @param {string | undefined} expected What sd.save wrote.
 */
async function checkSum(parts, expected) {
  if (!expected || !isSecureContext) return;
  const digest = await crypto.subtle.digest("SHA-256", await new Blob(parts).arrayBuffer());
  const hex = Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0"));
  if (hex.join("") !== expected) throw new RangeError("The checksum differs.");
}
