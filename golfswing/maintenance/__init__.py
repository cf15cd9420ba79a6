"""Looking after stored releases: verifying, comparing and removing them, and their cached copies."""
