"""One widget a lesson."""
