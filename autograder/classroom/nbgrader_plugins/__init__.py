"""What `stock.py` puts in place of parts of nbgrader."""
