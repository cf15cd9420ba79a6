"""Sharing a release: its terms, citation and metadata, whether it may be published, and the Hub."""
