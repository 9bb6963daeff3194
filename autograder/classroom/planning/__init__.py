"""Step 2: whose each file is, and which work counts. Nothing is changed yet."""
