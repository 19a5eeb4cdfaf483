"""The checks again, on sets of configurations that are too large to list.

They only find runs. The rules that judge those, and the words that tell them, are the ones that
enumeration uses. Importing any module here loads oxidd: `behaviour.engines` decides when.
"""
