"""Step 4: the sheets and pages that show the grades."""
