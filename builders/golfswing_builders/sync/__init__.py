"""Automatic sync, and the check of labels against pixels. See docs/reference/sync-and-checks.md."""
