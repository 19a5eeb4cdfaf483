"""The `.rebut` language: its grammar and its type checker."""
