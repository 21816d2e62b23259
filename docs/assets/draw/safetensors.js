// A safetensors file: the header's length in 8 bytes, a JSON header, then the numbers.

const ARRAY_TYPES = { F32: Float32Array, U8: Uint8Array };

/** Fetch a file's tensors as flat arrays, by name. */
export async function fetchTensors(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  const file = await response.arrayBuffer();
  const start = 8 + Number(new DataView(file).getBigUint64(0, true));
  const header = JSON.parse(new TextDecoder().decode(file.slice(8, start)));
  delete header.__metadata__;

  const tensors = {};
  for (const [name, { dtype, data_offsets: [from, to] }] of Object.entries(header)) {
    if (start + to > file.byteLength) throw new Error("the file is cut short");
    tensors[name] = new ARRAY_TYPES[dtype](file.slice(start + from, start + to));
  }
  return tensors;
}
