"""Drafting a recipe from a lab's folders. Each layout has a module that finds its recordings."""
