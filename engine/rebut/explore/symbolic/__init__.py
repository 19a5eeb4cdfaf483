"""The symbolic search: sets of configurations as binary decision diagrams.

Importing any module here loads oxidd. Read `encoding`, `steps`, `relations`, `space` and `paths`, in order.
"""
