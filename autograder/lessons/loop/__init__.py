"""Lesson 1: the loop."""
