"""What the benchmarks of the search share: the designs, their translations, and how each tool is run."""
