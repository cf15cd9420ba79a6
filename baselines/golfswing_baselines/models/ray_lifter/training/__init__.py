"""The windows that the ray lifter trains on."""
