// Fetching the site's files. An error names the file, and is fit to show to a reader.

const STALLED_AFTER = 30_000; // milliseconds without a byte

/** The browser may have cached a bad copy of these. @type {Set<string>} */
const failed = new Set();

/**
 * @param {URL} url
 * @param {number} size In bytes, or 0 if it is not known.
 * @param {(received: number) => void} onProgress
 */
export async function download(url, size = 0, onProgress = () => {}) {
  const control = new AbortController();
  const watch = () => setTimeout(() => control.abort(), STALLED_AFTER);
  const parts = [];
  let [timer, received, fault] = [watch(), 0, "could not be reached"];
  try {
    const cache = failed.has(url.href) ? "reload" : "default";
    const response = await fetch(url, { signal: control.signal, cache });
    fault = `is missing (the server answered ${response.status})`;
    if (!response.ok || !response.body) throw new Error();
    fault = "was cut off";
    const reader = response.body.getReader();
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      clearTimeout(timer);
      timer = watch();
      parts.push(part.value);
      received += part.value.length;
      onProgress(received);
    }
    if (received < size) throw new Error();
    return new Blob(parts);
  } catch (cause) {
    failed.add(url.href);
    throw new Error(`${nameOf(url)} ${control.signal.aborted ? "has stalled" : fault}`, { cause });
  } finally {
    clearTimeout(timer);
  }
}

/**
 * The same for a gzipped file, whose own checksum shows any damage.
 * @param {URL} url
 * @param {number} size
 * @param {(received: number) => void} onProgress
 */
export async function downloadPacked(url, size, onProgress) {
  const packed = await download(url, size, onProgress);
  const stream = packed.stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).arrayBuffer().catch((cause) => {
    failed.add(url.href);
    throw new Error(`${nameOf(url)} is damaged`, { cause });
  });
}

/** @param {URL} url */
function nameOf(url) {
  return `the file ${url.pathname.split("/").at(-1)}`;
}
