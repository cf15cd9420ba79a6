"""How the weights of mobile-pose are made. See docs/reference/mobile-pose.md."""
