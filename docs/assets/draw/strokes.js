// From pen strokes, each a list of [x, y], to 28 x 28 pixels prepared as MNIST's were.

const SIDE = 28;
const BOX = 20;
const PEN = 2.6;

const sheet = new OffscreenCanvas(SIDE, SIDE).getContext("2d", { willReadFrequently: true });

export function trace(context, strokes, width) {
  Object.assign(context, { lineWidth: width, lineCap: "round", lineJoin: "round" });
  context.beginPath();
  for (const stroke of strokes) {
    context.moveTo(stroke[0][0] + 0.01, stroke[0][1]); // so that a tap leaves a dot
    for (const [x, y] of stroke) context.lineTo(x, y);
  }
  context.stroke();
}

function render(strokes, scale, [x, y]) {
  sheet.reset();
  // The point (x, y) lands in the middle of pixel (14, 14).
  sheet.setTransform(scale, 0, 0, scale, 14.5 - scale * x, 14.5 - scale * y);
  trace(sheet, strokes, PEN / scale);
  const { data } = sheet.getImageData(0, 0, SIDE, SIDE);
  return Float32Array.from({ length: SIDE * SIDE }, (_, i) => data[4 * i + 3] / 255);
}

export function toPixels(strokes) {
  const points = strokes.flat();
  const ranges = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis]);
    return [Math.min(...values), Math.max(...values)];
  });
  const scale = (BOX - PEN) / Math.max(1, ...ranges.map(([low, high]) => high - low));
  const centre = ranges.map(([low, high]) => (low + high) / 2);

  // Draw once around the middle of the box, to find the centre of mass.
  const draft = render(strokes, scale, centre);
  const mass = draft.reduce((a, b) => a + b);
  draft.forEach((ink, i) => {
    centre[0] += (ink * ((i % SIDE) - 14)) / mass / scale;
    centre[1] += (ink * (Math.floor(i / SIDE) - 14)) / mass / scale;
  });
  return render(strokes, scale, centre);
}
