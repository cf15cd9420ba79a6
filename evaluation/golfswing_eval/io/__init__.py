"""Reading predictions and annotations, and writing submissions."""
