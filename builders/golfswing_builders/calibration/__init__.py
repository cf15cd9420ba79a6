"""Cameras: their lenses and their places in the mocap frame, from boards or from files."""
