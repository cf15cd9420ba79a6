"""Running the slow steps of a build on threads or a cluster, and remembering their results."""
