"""Model-labelled releases, from videos and the 2D poses that a model found in them. See docs/phones.md."""
