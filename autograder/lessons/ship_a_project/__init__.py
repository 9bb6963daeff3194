"""Lesson 6: ship a project."""
