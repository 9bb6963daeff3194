"""Step 3: running the work, and saving the results in the class folder."""
