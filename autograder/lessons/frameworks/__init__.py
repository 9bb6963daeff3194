"""Lesson 7: finding the loop in frameworks."""
