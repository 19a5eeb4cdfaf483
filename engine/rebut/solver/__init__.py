"""Questions for z3. They come as terms and go back as plain values: no type of the solver leaves here."""
