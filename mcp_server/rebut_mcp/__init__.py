"""The MCP door to Rebut: schemas, workers and progress."""
