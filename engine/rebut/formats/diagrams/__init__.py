"""State diagrams. A reader fills a `Sketch`, which becomes a `Diagram`, which is translated to a machine."""
