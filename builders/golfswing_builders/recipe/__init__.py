"""Reading a recipe and the files that it names."""
