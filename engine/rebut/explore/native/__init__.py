"""The native search: the interpreter's search, compiled with llvmlite.

Read `layout` (a configuration as words), then `terms` and `steps` (the design as code), `kernel` (the
loop that is the same for every design) and `search` (what Python does between batches). `walks` goes
over the graph that a search leaves.
"""
