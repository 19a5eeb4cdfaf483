"""Rebut checks a design instead of trusting it. `rebut.api` has one function for each tool."""

__version__ = "0.1.0"
