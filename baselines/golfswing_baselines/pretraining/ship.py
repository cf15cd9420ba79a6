"""Make a stage's weights a checkpoint: python -m golfswing_baselines.pretraining.ship STAGE WEIGHTS [OUT]

With no OUT, they become the weights that come with golfswing.
"""

import sys
from pathlib import Path

from safetensors.torch import load_file

from golfswing_baselines.config import load_preset
from golfswing_baselines.mobile.network import PUBLISHED_BACKBONE
from golfswing_baselines.registry import MODELS
from golfswing_baselines.weights.checkpoint import Origin, save_checkpoint

_DATA = {
    "simulated": "the simulator's training pictures (simulated data)",
    "real": "simulated pictures, and Jonathan Tidbury's photographs (CC BY 4.0) with model-labelled points",
}

if __name__ == "__main__":
    out = Path(sys.argv[3]) if len(sys.argv) > 3 else MODELS["mobile-pose"].weights
    if out is None or sys.argv[1] not in _DATA:
        sys.exit(__doc__)
    origin = Origin(dataset=_DATA[sys.argv[1]], choice="the last step", source=f"hf:{PUBLISHED_BACKBONE}")
    save_checkpoint(out, load_file(sys.argv[2]), load_preset("mobile-pose", "small"), origin)
    print(out)
