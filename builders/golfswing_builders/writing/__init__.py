"""The one writer of releases: builds, imports and new splits all end here."""
