"""The parts of mobile-pose, the 22-point model that comes trained. See docs/reference/mobile-pose.md."""
