"""Releases on disk and on the Hub: finding, opening, verifying and comparing them."""
