"""Commands for the people who write the course. They are not part of the package."""
