"""Units of work, named by all that they depend on, so that none is done twice."""
