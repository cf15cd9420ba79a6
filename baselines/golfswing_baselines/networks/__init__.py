"""The architectures. Their tensors have the names and shapes of the authors' checkpoints."""
