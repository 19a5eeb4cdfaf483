"""All that is stored: the ledger of plans and attempts, the receipts, and the writing of an approved plan."""
