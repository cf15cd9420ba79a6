"""Running a model on a release, and scoring the result."""
