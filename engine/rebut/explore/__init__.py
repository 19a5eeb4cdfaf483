"""Searches of a transition system, and algorithms over the state graphs that they give."""
