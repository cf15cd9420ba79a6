"""The pictures that mobile-pose trains on."""
