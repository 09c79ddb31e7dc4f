"""A flame graph as one SVG file: callers above, the functions that they call below."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape

from steadybench.model.profile import Frame, Profile
from steadybench.model.text import printable
from steadybench.report.diagnosis.profile import answer, cost_text, summary

_ROW, _TOP, _BOTTOM = 19, 88, 30  # pixels
_NARROWEST = 0.0005  # of the width: under a pixel
# The strongest colour stands for the largest change, but never for less than this share of the
# whole, so that two equal sides stay pale.
_LEAST_FULL_COLOUR = 0.04

_DARK = "--page: #171b24; --text: #e5e9f2; --muted: #98a2b6; --fill: .42"
# It follows the system's theme, unless the page around it has the class `dark` or `light`.
_STYLE = f"""
.flames {{ --page: #fff; --text: #1b1b1f; --muted: #5c5f66; --fill: 1; background: var(--page) }}
@media (prefers-color-scheme: dark) {{ .flames:not(.light *) {{ {_DARK} }} }}
.dark .flames {{ {_DARK} }}
.flames text {{ font: 12px system-ui, sans-serif; fill: var(--text, #1b1b1f) }}
.flames .heading {{ font-size: 15px; font-weight: 600 }}
.flames .hint {{ fill: var(--muted, #5c5f66) }}
.flames .frame {{ cursor: pointer }}
.flames .frame rect {{ stroke: var(--page, #fff); fill-opacity: var(--fill, 1) }}
.flames .frame:hover rect {{ stroke: var(--text) }}
.flames .above {{ opacity: .55 }}
.flames .found rect {{ fill: #c27aff }}
"""
_SCRIPT = """
const frames = [...document.querySelectorAll(".frame")].map(node => ({
  node, x: parseFloat(node.getAttribute("x")), width: parseFloat(node.getAttribute("width")),
  y: +node.getAttribute("y"), name: node.querySelector("text").textContent,
}));
const tell = text => document.querySelector(".status").textContent = text;
function zoom(to) {
  for (const frame of frames) {
    const above = frame.y < to.y;
    const [inner, outer] = above ? [to, frame] : [frame, to];
    const middle = inner.x + inner.width / 2;
    frame.node.style.display = middle > outer.x && middle < outer.x + outer.width ? "" : "none";
    frame.node.classList.toggle("above", above);
    frame.node.setAttribute("x", (above ? 0 : (frame.x - to.x) / to.width * 100) + "%");
    frame.node.setAttribute("width", (above ? 100 : frame.width / to.width * 100) + "%");
  }
}
for (const frame of frames) {
  frame.node.onclick = () => zoom(frame);
  frame.node.onmouseenter = () => tell(frame.node.querySelector("title").textContent);
}
function mark(wanted) {
  const found = frames.filter(({ name }) => wanted && name.toLowerCase().includes(wanted));
  for (const frame of frames) frame.node.classList.toggle("found", found.includes(frame));
  tell(wanted ? `Marked: ${found.length}` : "");
}
addEventListener("message", event => mark(String(event.data)));
addEventListener("keydown", event => {
  if (event.key === "Escape") zoom(frames[0]);
  if (event.key !== "/") return;
  event.preventDefault();
  mark((prompt("Mark the functions whose name holds:") || "").toLowerCase());
});
"""
_USE = "Click to zoom, Esc to return, / to search."


@dataclass
class _Node:
    frame: Frame
    new: float = 0.0
    base: float = 0.0
    children: dict[int, "_Node"] = field(default_factory=dict)


def flame_graph(profile: Profile, *, interactive: bool = True) -> str:
    """It fills the width that it is given. Unless `interactive`, it holds no script."""
    placed = list(_placed(_tree(profile)))
    height = _TOP + _ROW * (max(depth for _, _, depth in placed) + 1) + _BOTTOM
    changes = (abs(node.new - node.base) for node, _, _ in placed)
    full_colour = max(*changes, _LEAST_FULL_COLOUR * profile.new)
    legend = "Width is cost; the kernel is grey."
    if profile.base is not None:
        legend = "Width is the new side's cost; red is slower, blue faster."
    return "\n".join(
        [
            '<svg xmlns="http://www.w3.org/2000/svg" class="flames" '
            f'width="100%" height="{height}">',
            f"<title>{_text(profile.label)}</title><style>{_STYLE}</style>",
            _line(24, f"{profile.label}: {answer(profile)}", "heading"),
            _line(46, summary(profile)),
            _line(66, f"{legend} {_USE}" if interactive else legend, "hint"),
            f'<svg x="1%" y="{_TOP - 8}" width="98%">',
            *(_box(profile, *place, full_colour) for place in placed),
            "</svg>",
            _line(height - 14, "", "status"),
            f"<script><![CDATA[{_SCRIPT}]]></script></svg>\n" if interactive else "</svg>\n",
        ]
    )


def _tree(profile: Profile) -> _Node:
    root = _Node(Frame("all", ""))
    for stack in profile.stacks:
        path = [root]
        for place in stack.frames:
            if place not in path[-1].children:
                path[-1].children[place] = _Node(profile.frames[place])
            path.append(path[-1].children[place])
        for node in path:
            node.new += stack.new
            node.base += stack.base
    return root


def _placed(root: _Node) -> Iterator[tuple[_Node, float, int]]:
    """Each node that is wide enough to see, with the cost to its left and its depth."""
    waiting = [(root, 0.0, 0)]
    while waiting:
        node, left, depth = waiting.pop()
        yield node, left, depth
        for child in sorted(node.children.values(), key=lambda child: -child.new):
            if child.new >= _NARROWEST * root.new:
                waiting.append((child, left, depth + 1))
            left += child.new


def _box(profile: Profile, node: _Node, left: float, depth: int, full_colour: float) -> str:
    name, module = node.frame
    numbers = f"{cost_text(node.new, profile)}, {node.new / profile.new:.1%}"
    colour = _module_colour(node.frame)
    if profile.base is not None:
        change = node.new - node.base
        numbers = f"{cost_text(node.base, profile)} → {cost_text(node.new, profile)}"
        numbers += f", {change / profile.base:+z.1%} of the base's whole cost"
        colour = _change_colour(change / full_colour)
    tip = f"{name} ({module}): {numbers}" if module else f"{name}: {numbers}"
    # A nested svg element clips the name to its box at any width.
    return (
        f'<svg class="frame" x="{left / profile.new:.4%}" y="{depth * _ROW}" '
        f'width="{node.new / profile.new:.4%}" height="{_ROW}"><title>{_text(tip)}</title>'
        f'<rect width="100%" height="100%" fill="{colour}"/>'
        f'<text x="4" y="13.5">{_text(name)}</text></svg>'
    )


def _module_colour(frame: Frame) -> str:
    """One hue for each module, so that the layers of a runtime can be told apart."""
    if frame.module in ("", "kernel"):
        return "#d5d7dc"
    module, name = (zlib.crc32(printable(part).encode()) for part in (frame.module, frame.name))
    return f"hsl({module % 240},70%,{74 + name % 9}%)"


def _change_colour(strength: float) -> str:
    neutral, full = (232, 233, 236), (255, 107, 97) if strength > 0 else (97, 160, 255)
    mixed = (round(a + (b - a) * abs(strength)) for a, b in zip(neutral, full, strict=True))
    return f"#{bytes(mixed).hex()}"


def _line(y: int, text: str, kind: str = "") -> str:
    return f'<text class="{kind}" x="1%" y="{y}">{_text(text)}</text>'


def _text(text: str) -> str:
    """XML has no way to write control characters, nor these two."""
    return escape(printable(text)).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
