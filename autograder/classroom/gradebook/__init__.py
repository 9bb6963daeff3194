"""nbgrader's gradebook, with our own tables in it."""
