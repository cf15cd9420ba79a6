"""Motion-capture files, read into one type."""
