"""Claims that are not about one run at a time: replay, races, ignored events, cost, chance and refinement."""
