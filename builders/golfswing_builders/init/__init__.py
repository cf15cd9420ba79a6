"""Drafting a recipe from a lab's folders."""
