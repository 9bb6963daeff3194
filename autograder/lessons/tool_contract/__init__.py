"""Lesson 2: the tool contract."""
