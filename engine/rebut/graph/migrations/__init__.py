"""The schemas of stores, and what their migrations do to rows. The rules are in `specs/schema.rebut`."""
