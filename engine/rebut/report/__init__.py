"""What Rebut says: verdicts, findings, witnesses and the catalogue of codes."""
