"""Points in space and time: rigid transforms, projection and tracks."""
