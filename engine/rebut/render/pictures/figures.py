"""Boxes and arrows, before anything has been laid out."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Box:
    """`id` and `style` are Rebut's own words. A box that is the `parent` of others is a frame round them."""

    id: str
    label: str
    style: str = ""
    caption: str = ""
    parent: str = ""


@dataclass(frozen=True)
class Arrow:
    id: str
    source: str
    target: str
    lines: tuple[str, ...] = ()
    style: str = ""


@dataclass
class Figure:
    is_wide: bool = False
    boxes: list[Box] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)

    def box(self, label: str, style: str = "", caption: str = "", parent: str = "") -> str:
        self.boxes.append(Box(f"b{len(self.boxes)}", label, style, caption, parent))
        return self.boxes[-1].id

    def arrow(self, source: str, target: str, *lines: str, style: str = "") -> str:
        self.arrows.append(Arrow(f"a{len(self.arrows)}", source, target, tuple(filter(None, lines)), style))
        return self.arrows[-1].id
