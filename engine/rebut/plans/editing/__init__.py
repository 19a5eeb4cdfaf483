"""Applies operations to the text of a design, in memory, leaving comments and layout as they are."""
