"""Compares wheelabi with real installers."""
