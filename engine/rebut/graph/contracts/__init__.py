"""The clauses of contracts: typed in `sheets`, set against each other in `goals`, decided in `proving`."""
