"""One folder a lesson: its demonstrations, its scenarios and its judge."""
