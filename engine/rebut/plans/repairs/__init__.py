"""Searches small edits for those that remove a finding, and checks each before it is offered."""
