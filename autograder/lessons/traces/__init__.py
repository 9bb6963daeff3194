"""Lesson 5: traces."""
