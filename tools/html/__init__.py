"""Tests the HTML report in a browser."""
