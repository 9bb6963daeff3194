"""Load a submission, run it in another process, and score what it did."""
