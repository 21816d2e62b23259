// The page's two downloads.

import { download } from "../engine/download.js";
import { load } from "../engine/load.js";
import { row } from "../engine/tensor.js";

export const fetchModel = () => download("handwriting", load);

export const fetchTestDigits = () =>
  download("test-digits", ({ tensors: { images, labels } }) =>
    Array.from(labels.data, (label, i) => ({
      label,
      pixels: row(images, i).map((byte) => byte / 255),
    })),
  );
