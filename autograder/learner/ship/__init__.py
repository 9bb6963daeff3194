"""Turning a passing exercise 6 into a project that knows nothing of the course."""
