// From pen strokes, each a list of [x, y], to 28 x 28 pixels prepared as MNIST's were.

/** @typedef {number[][]} Stroke */

const SIDE = 28;
const BOX = 20;
const PEN = 2.6;
const SPECK = 0.12; // of the largest stroke

const sheet = /** @type {OffscreenCanvasRenderingContext2D} */ (
  new OffscreenCanvas(SIDE, SIDE).getContext("2d", { willReadFrequently: true })
);

/**
 * The middle of the box round some points, and its longer side.
 * @param {number[][]} points
 */
function boxOf(points) {
  const ranges = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis]);
    return [Math.min(...values), Math.max(...values)];
  });
  const size = Math.max(...ranges.map(([low, high]) => high - low));
  return { centre: ranges.map(([low, high]) => (low + high) / 2), size };
}

/**
 * A stray dot would stretch the digit's box, and so shrink the digit.
 * @param {Stroke[]} strokes
 * @param {number} dot A drawing no larger than this is only dots.
 */
export function withoutSpecks(strokes, dot) {
  const sizes = strokes.map((stroke) => boxOf(stroke).size);
  const largest = Math.max(...sizes);
  return largest > dot ? strokes.filter((_, i) => sizes[i] > SPECK * largest) : [];
}

/**
 * @param {CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D} context
 * @param {Stroke[]} strokes
 * @param {number} width
 */
export function trace(context, strokes, width) {
  Object.assign(context, { lineWidth: width, lineCap: "round", lineJoin: "round" });
  context.beginPath();
  for (const stroke of strokes) {
    context.moveTo(stroke[0][0] + 0.01, stroke[0][1]); // so that a tap leaves a dot
    for (const [x, y] of stroke) context.lineTo(x, y);
  }
  context.stroke();
}

/**
 * @param {Stroke[]} strokes
 * @param {number} scale
 * @param {number[]} centre
 */
function render(strokes, scale, [x, y]) {
  sheet.resetTransform();
  sheet.clearRect(0, 0, SIDE, SIDE);
  // The point (x, y) lands in the middle of pixel (14, 14).
  sheet.setTransform(scale, 0, 0, scale, 14.5 - scale * x, 14.5 - scale * y);
  trace(sheet, strokes, PEN / scale);
  const { data } = sheet.getImageData(0, 0, SIDE, SIDE);
  return Float32Array.from({ length: SIDE * SIDE }, (_, i) => data[4 * i + 3] / 255);
}

/** @param {Stroke[]} strokes */
export function toPixels(strokes) {
  const { centre, size } = boxOf(strokes.flat());
  const scale = (BOX - PEN) / size;

  // Draw once around the middle of the box, to find the centre of mass.
  const draft = render(strokes, scale, centre);
  const mass = draft.reduce((a, b) => a + b);
  draft.forEach((ink, i) => {
    centre[0] += (ink * ((i % SIDE) - 14)) / mass / scale;
    centre[1] += (ink * (Math.floor(i / SIDE) - 14)) / mass / scale;
  });
  return render(strokes, scale, centre);
}
