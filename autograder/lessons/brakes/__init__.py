"""Lesson 3: brakes."""
