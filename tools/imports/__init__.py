"""Judges the resolver of Python imports by CPython, on random packages."""
