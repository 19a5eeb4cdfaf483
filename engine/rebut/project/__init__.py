"""The files under a project root, and the design that they make up."""
