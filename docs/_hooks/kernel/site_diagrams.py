"""Diagrams that `build` cells draw, in the style of the plots."""

import matplotlib.pyplot as plt

BLUE, ORANGE = "#0072b2", "#b34700"


def backprop() -> None:
    """The MLP's forward pass, and under it the gradients flowing back."""
    _, axes = plt.subplots(figsize=(6, 3.1))
    axes.set(xlim=(-0.4, 5.4), ylim=(-1.5, 1.75))
    axes.axis("off")

    def box(x: float, y: float, text: str, colour: str) -> None:
        frame = {"boxstyle": "round,pad=0.35", "fc": "white", "ec": colour}
        axes.text(x, y, text, ha="center", va="center", bbox=frame, size=11)

    def arrow(
        start: tuple[float, float], end: tuple[float, float], colour: str
    ) -> None:
        style = {"arrowstyle": "->", "color": colour, "shrinkA": 20, "shrinkB": 20}
        axes.annotate("", end, start, arrowprops=style)

    def label(x: float, y: float, text: str, colour: str) -> None:
        axes.text(x, y, text, ha="center", va="center", color=colour, size=10)

    names = "X", "Z_1", "A_1", "Z_2", "A_2", "L"
    shapes = "(n, d)", "(n, h)", "(n, h)", "(n, k)", "(n, k)", "()"
    for x, (name, shape) in enumerate(zip(names, shapes, strict=True)):
        box(x, 1, f"${name}$\n{shape}", BLUE)
    steps = "$W_1, b_1$", r"$\sigma$", "$W_2, b_2$", r"$\sigma$", "$Y$"
    for x, step in enumerate(steps):
        arrow((x, 1), (x + 1, 1), BLUE)
        label(x + 0.5, 1.5, step, BLUE)

    gradients = r"\Delta_1", r"\partial L/\partial A_1", r"\Delta_2"
    factors = r"$\odot\,\sigma'(Z_1)$", r"$\times\,W_2$", r"$\odot\,\sigma'(Z_2)$"
    for x, (name, factor) in enumerate(zip(gradients, factors, strict=True), 1):
        box(x, 0, f"${name}$", ORANGE)
        arrow((x + 1, 0), (x, 0), ORANGE)
        label(x + 0.5, 0.35, factor, ORANGE)
    box(4, 0, r"$\partial L/\partial A_2$", ORANGE)
    arrow((5.05, 0.9), (4.15, -0.1), ORANGE)
    label(5, 0.1, r"$\frac{2}{n}(A_2 - Y)$", ORANGE)
    for x, layer, inputs in ((1, 1, "X"), (3, 2, "A_1")):
        arrow((x, 0.1), (x, -1.15), ORANGE)
        gradient = rf"\partial L/\partial W_{layer} = \Delta_{layer}^\top {inputs}"
        box(x, -1.1, f"${gradient}$", ORANGE)
    plt.show()
