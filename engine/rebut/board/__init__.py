"""Several agents on one design.

`seats` says who is speaking. `posting` and `items` hold what a seat may do, and `upkeep` what happens by
itself when the design changes. `viewing` shows the board, with what `troubles` finds on it. Whose signature
a plan needs is decided lower down, in `plans/approval/consent.py`, where no approval can miss it.
"""
