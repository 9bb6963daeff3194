"""Step 1: what each file of a download, and each sheet of students, holds."""
