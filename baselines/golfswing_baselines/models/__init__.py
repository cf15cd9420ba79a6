"""One folder for each model: its network, loss, decoding, presets and weights. `registry` lists them."""
