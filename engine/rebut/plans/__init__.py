"""From a patch to a plan that a person approves.

`proposing` is the way in. It has `editing` apply the operations in memory, `judging` compare the two
designs, `weakening` look for a check made easier, and `repairs` search for what is missing. `approval`
holds all that is stored: the ledger, the receipts and the writing of files.
"""
