"""The tensors of earlier checkpoints, as today's networks name them."""

import re


def renamed(name: str) -> str:
    """mobile-pose once had a transformer block of its own."""
    name = re.sub(r"^(context\d+\.blocks\.\d+)\.(qkv|proj)\.", r"\1.attn.\2.", name)
    return re.sub(r"^(context\d+\.blocks\.\d+)\.(fc[12])\.", r"\1.mlp.\2.", name)
