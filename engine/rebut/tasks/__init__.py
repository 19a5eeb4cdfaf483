"""The work behind the functions of `rebut.api` that no one family of checks can do alone."""
