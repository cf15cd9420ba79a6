"""Sending a release's most doubtful frames to CVAT, and reading them back. See docs/phones.md."""
