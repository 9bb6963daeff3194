"""The bug catalogue, and the reading of a conversation that finds bugs."""
