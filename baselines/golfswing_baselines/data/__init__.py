"""What models are given: frames, their pictures and points, and what is known of the camera."""
