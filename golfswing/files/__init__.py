"""Reading users' text files, and writing output whole."""
