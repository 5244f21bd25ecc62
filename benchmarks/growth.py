"""A plot of growth with the number of notes, on logarithmic axes, as SVG."""

from math import ceil, floor, log10

_COLOURS = ("#555555", "#0072b2", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#e69f00")
_WIDTH, _HEIGHT, _LEFT, _TOP = 280, 260, 70, 35

# By name, a value for each number of notes.
Series = dict[str, dict[int, float]]


def plot(panels: dict[str, Series]) -> str:
    colours = dict(zip({name: 0 for series in panels.values() for name in series}, _COLOURS, strict=False))
    step = _WIDTH + _LEFT + 25
    parts = [
        f'<g transform="translate({_LEFT + at * step} {_TOP})">{_panel(title, series, colours)}</g>'
        for at, (title, series) in enumerate(panels.items())
    ]
    parts += [
        f'<text x="{len(panels) * step}" y="{_TOP + 10 + 20 * at}" fill="{colour}">■ {name}</text>'
        for at, (name, colour) in enumerate(colours.items())
    ]
    size = f'width="{len(panels) * step + 140}" height="{_HEIGHT + _TOP + 45}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


def _panel(title: str, series: Series, colours: dict[str, str]) -> str:
    counts = sorted({count for points in series.values() for count in points})
    values = [log10(value) for points in series.values() for value in points.values()]
    low, high = floor(min(values)), ceil(max(values))

    def x(count: int) -> float:
        return round(_WIDTH * log10(count / counts[0]) / (log10(counts[-1] / counts[0]) or 1), 1)

    def y(value: float) -> float:
        return round(_HEIGHT * (high - log10(value)) / (high - low or 1), 1)

    parts = [f'<text y="-15" font-weight="bold">{title}</text>']
    for value in (10**power for power in range(low, high + 1)):
        parts.append(f'<path d="M0 {y(value)}H{_WIDTH}" stroke="#ddd"/>')
        parts.append(f'<text x="-8" y="{y(value) + 4}" text-anchor="end">{value:,}</text>')
    parts += [f'<text x="{x(count)}" y="{_HEIGHT + 18}" text-anchor="middle">{count:,}</text>' for count in counts]
    parts.append(f'<text x="{_WIDTH / 2}" y="{_HEIGHT + 36}" text-anchor="middle">notes</text>')
    for name, points in series.items():
        line = " ".join(f"{x(count)},{y(value)}" for count, value in points.items())
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colours[name]}" stroke-width="2"/>')
    return "\n".join(parts)
