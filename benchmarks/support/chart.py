"""A small SVG line chart with two logarithmic axes."""

import math
from collections.abc import Callable, Mapping, Sequence
from html import escape

WIDTH, HEIGHT = 720, 400
LEFT, RIGHT, TOP, BOTTOM = 70, 545, 45, 350
COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00"

Series = Mapping[str, Sequence[tuple[float, float]]]


def axis(
    values: list[float], base: int, start: int, end: int
) -> tuple[list[float], Callable[[float], float]]:
    """The powers of `base` that span `values`, and the function from a value to its coordinate."""
    low = math.floor(math.log(min(values), base) + 1e-9)
    high = max(low + 1, math.ceil(math.log(max(values), base) - 1e-9))

    def place(value: float) -> float:
        return round(start + (end - start) * (math.log(value, base) - low) / (high - low), 1)

    return [float(base) ** power for power in range(low, high + 1)], place


def text(x: float, y: float, words: str, anchor: str = "middle", style: str = "") -> str:
    return f'<text x="{x}" y="{y:.1f}" text-anchor="{anchor}" {style}>{escape(words)}</text>'


def line_chart(title: str, x_label: str, y_label: str, series: Series) -> str:
    x_ticks, x_of = axis([x for points in series.values() for x, _ in points], 4, LEFT, RIGHT)
    y_ticks, y_of = axis([y for points in series.values() for _, y in points], 10, BOTTOM, TOP)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
        'font-family="sans-serif" font-size="13">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        text(LEFT, TOP - 20, title, "start", 'font-weight="bold"'),
        text((LEFT + RIGHT) / 2, BOTTOM + 40, x_label),
        text(-(TOP + BOTTOM) / 2, 18, y_label, style='transform="rotate(-90)"'),
    ]
    for tick in x_ticks:
        parts.append(f'<path d="M{x_of(tick)} {TOP}V{BOTTOM}" stroke="#ddd"/>')
        parts.append(text(x_of(tick), BOTTOM + 18, f"{tick:,.10g}"))
    for tick in y_ticks:
        parts.append(f'<path d="M{LEFT} {y_of(tick)}H{RIGHT}" stroke="#ddd"/>')
        parts.append(text(LEFT - 6, y_of(tick) + 4, f"{tick:,.10g}", "end"))
    for i, (name, points) in enumerate(series.items()):
        colour = COLOURS[i % len(COLOURS)]
        path = " ".join(f"{x_of(x)},{y_of(y)}" for x, y in points)
        key = TOP + 10 + 22 * i
        parts.append(
            f'<path d="M{path}M{RIGHT + 15} {key}h20" fill="none" stroke="{colour}" stroke-width="2.5"/>'
        )
        parts.append(text(RIGHT + 42, key + 4, name, "start"))
    return "\n".join([*parts, "</svg>\n"])
