"""Make a run's model the one that comes with golfswing: python -m golfswing_baselines.weights.ship RUN"""

import sys

from golfswing_baselines.registry import MODELS
from golfswing_baselines.weights.checkpoint import load_checkpoint, save_checkpoint

if __name__ == "__main__":
    trained = load_checkpoint(sys.argv[1])
    if (path := MODELS[trained.config.model].weights) is None:
        sys.exit(f"{trained.config.model} comes with no weights.")
    # Half the size, and the same scores to a tenth of a millimetre.
    tensors = {name: tensor.half() for name, tensor in trained.model.network.state_dict().items()}
    save_checkpoint(path, tensors, trained.config, trained.origin)
    print(path)
