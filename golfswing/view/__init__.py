"""One trial of a release, with its labels, for a person to look at."""
