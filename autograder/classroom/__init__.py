"""The instructor's side: collect, grade, give feedback and export."""
