"""Declarations, expressions, the transition system, and the one lowering to it."""
