"""Automatic sync, and the check of labels against pixels. See docs/sync-and-checks.md."""
