"""Other people's labels as releases. See docs/public-sets.md."""
