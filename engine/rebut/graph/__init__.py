"""The application graph, and the invariants over it. The rules themselves are data, in `specs/`."""
