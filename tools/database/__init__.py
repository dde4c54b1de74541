"""Regenerate src/system/database/data from real binaries. See docs/development.md."""
