"""The worked example's network as SVG, with a place for each value and gradient."""

from rendering.stepper_steps import UNITS, written

WIDTH, HEIGHT = 430, 272
CELL = 48
LEFT = {"X": 1, "Z1": 135, "A1": 135 + CELL, "Z2": 333, "A2": 333 + CELL}
MIDDLE = {1: 74, 2: 214}
HEADINGS = {"X": "X", "Z1": "Z₁", "A1": "A₁", "Z2": "Z₂", "A2": "A₂"}


def diagram(values: dict[str, float]) -> str:
    def number(name: str, x: float, y: float) -> str:
        """The value, with any gradient under it."""
        names = [name, f"d{name}"] if f"d{name}" in values else [name]
        return "".join(
            f'<text x="{x:.0f}" y="{y + 4 + 15 * (line - (len(names) - 1) / 2):.0f}" '
            f'class="{"gradient" if line else "value"}" data-value="{shown}">'
            f"{written(values[shown], 3)}</text>"
            for line, shown in enumerate(names)
        )

    def box(name: str, x: float, y: float, width: int = CELL) -> str:
        frame = f'<rect x="{x}" y="{y - 18}" width="{width}" height="36" rx="6"/>'
        return f'<g data-part="{name}">{frame}{number(name, x + width / 2, y)}</g>'

    def edge(name: str, x1: float, y1: float, x2: float, y2: float) -> str:
        return f'<path data-part="{name}" d="M{x1} {y1}L{x2} {y2}"/>'

    def label(text: str, x: float, y: float) -> str:
        return f'<text x="{x}" y="{y}" class="name">{text}</text>'

    edges, parts = [], []
    for layer, inputs, sub in ((1, "X", "₁"), (2, "A1", "₂")):
        start, end = LEFT[inputs] + CELL, LEFT[f"Z{layer}"]
        parts.append(label(f"W{sub}", (start + end) / 2, 12))
        for j in UNITS:
            outward = -1 if j == 1 else 1
            for u in UNITS:
                name = f"W{layer}_{j}{u}"
                edges.append(edge(name, start, MIDDLE[u], end, MIDDLE[j]))
                along = 0.5 if u == j else 0.72
                y = MIDDLE[u] + along * (MIDDLE[j] - MIDDLE[u])
                x = start + along * (end - start)
                parts.append(box(name, x - 23, y + (u == j) * 20 * outward, 46))
            y = MIDDLE[j] + outward * 38
            parts.append(label(f"b{sub}", end + CELL + 8, y + 4))
            parts.append(box(f"b{layer}_{j}", end, y))
    for tensor, x in LEFT.items():
        parts.append(label(HEADINGS[tensor], x + CELL / 2, 12))
        parts += [box(f"{tensor}_{j}", x, MIDDLE[j]) for j in UNITS]
    x, y = LEFT["A2"], (MIDDLE[1] + MIDDLE[2]) / 2
    edges += [edge(f"Y_{j}", x + CELL / 2, MIDDLE[j], x + CELL / 2, y) for j in UNITS]
    parts += [label("L", x - 9, y + 4), box("L", x, y)]
    return (
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="Two inputs, two '
        "hidden units, two outputs and the loss, with each value over its gradient. "
        f'The sums that follow give the same numbers.">{"".join(edges + parts)}</svg>'
    )
