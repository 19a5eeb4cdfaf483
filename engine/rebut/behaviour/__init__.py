"""Checks of machines: what can, cannot and must happen."""
