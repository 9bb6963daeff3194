"""Lesson 4: memory."""
