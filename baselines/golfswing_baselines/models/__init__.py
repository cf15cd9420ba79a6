"""Each network with its input, its losses and its decoding."""
