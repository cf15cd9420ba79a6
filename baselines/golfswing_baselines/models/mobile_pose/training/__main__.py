"""Train a stage of mobile-pose: python -m golfswing_baselines.pretraining OUT --minutes N [options]

It learns from simulated pictures alone, unless --photos and --bodies are given.
"""

import argparse
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from torch import Tensor

from golfswing.files.atomic import replacing
from golfswing_baselines.models.mobile_pose.maps import Targets
from golfswing_baselines.models.mobile_pose.network import PUBLISHED_BACKBONE, PoseNetwork
from golfswing_baselines.models.mobile_pose.training.augmentation import damaged
from golfswing_baselines.models.mobile_pose.training.learning import learn
from golfswing_baselines.models.mobile_pose.training.photos import backdrops, read_photos
from golfswing_baselines.models.mobile_pose.training.scenes import mirrored, photo_scenes, simulated_scenes
from golfswing_baselines.models.mobile_pose.training.simulated import Stock

_PHOTO_SHARE = 0.4
#: Composing takes many small steps, so it is done for this many batches together.
_BATCHES_AT_ONCE = 4
#: It is dear too, so each batch comes again in a mirror, this many batches later.
_ECHO_AFTER = 12


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path, help="a .safetensors file, written anew each minute")
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--start", type=Path, help="an earlier stage's OUT. Default: ImageNet's backbone")
    parser.add_argument("--backbone", type=Path, help="that backbone's file. Default: from the Hub")
    parser.add_argument("--photos", type=Path, help="a folder with the COCO file train.json")
    parser.add_argument("--bodies", type=Path, help="what label_bodies.py wrote for them")
    parser.add_argument("--all-layers", action="store_true", help="train the first too, at twice the cost")
    parser.add_argument("--rate", type=float, default=2e-3, help="the highest learning rate")
    parser.add_argument("--batch", type=int, default=12)
    parser.add_argument("--first-golfer", type=int, default=0, help="of the simulator's; also the seed")
    parser.add_argument("--workers", type=int, default=0, help="processes that draw pictures")
    parser.add_argument("--stock", type=int, default=1600, help="simulated pictures kept, at 0.65 MB each")
    arguments = parser.parse_args()
    if bool(arguments.photos) != bool(arguments.bodies):
        parser.error("give --photos and --bodies together")
    return arguments


def batches(stock: Stock, photos: dict[str, Tensor] | None, size: int) -> Iterator[tuple[Tensor, Targets]]:
    """Pictures and their labels, without end."""
    count, echoes = _BATCHES_AT_ONCE * size, deque[tuple[Tensor, Targets]]()
    real, scenery = (round(_PHOTO_SHARE * count), backdrops(photos)) if photos else (0, None)
    while True:
        scenes = simulated_scenes(stock.sample(count - real), scenery)
        if photos:
            rows = photos["odds"].multinomial(real, replacement=True)
            scenes += photo_scenes({name: column[rows] for name, column in photos.items()})
        pictures, targets = zip(*scenes, strict=True)
        seen, wanted = damaged(torch.cat(pictures), Targets(*map(torch.cat, zip(*targets, strict=True))))
        for rows in torch.randperm(count, device=stock.device).view(_BATCHES_AT_ONCE, -1):
            echoes.append((seen[rows], Targets(*(column[rows] for column in wanted))))
            yield echoes[-1]
            if len(echoes) > _ECHO_AFTER:
                yield mirrored(*echoes.popleft())


def main() -> None:
    arguments, device = parse_arguments(), torch.device("cuda" if torch.cuda.is_available() else "cpu")
    end_s = time.monotonic() + 60 * arguments.minutes
    torch.manual_seed(arguments.first_golfer)
    torch.set_flush_denormal(True)
    torch.backends.cudnn.benchmark = True
    stock = Stock(arguments.first_golfer, arguments.stock, arguments.workers, device)
    network = PoseNetwork()
    if arguments.start:
        network.load_state_dict(load_file(arguments.start))
    else:
        published = load_file(arguments.backbone or hf_hub_download(PUBLISHED_BACKBONE, "model.safetensors"))
        network.backbone.load_state_dict({name: published[name] for name in network.backbone.state_dict()})
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    photos = read_photos(arguments.photos, arguments.bodies, device) if arguments.photos else None

    def save(samples: int) -> None:
        tensors = {
            k: (v.half() if v.is_floating_point() else v).contiguous()
            for k, v in network.state_dict().items()
        }
        with replacing(arguments.out) as staged:
            save_file(tensors, staged, {"samples": str(samples), "simulated_pictures": str(stock.drawn)})

    stream = batches(stock, photos, arguments.batch)
    learn(network, stream, rate=arguments.rate, end_s=end_s, fix_early=not arguments.all_layers, save=save)


if __name__ == "__main__":
    main()
