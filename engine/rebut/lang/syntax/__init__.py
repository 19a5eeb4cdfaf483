"""From text to declarations: the builders of tree nodes, and the advice on syntax errors."""
