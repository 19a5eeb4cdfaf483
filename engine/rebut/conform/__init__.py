"""Holds a design against recorded traces, and runs it to make traces of its own."""
