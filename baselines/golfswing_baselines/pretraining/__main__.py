"""Train one stage of mobile-pose on a GPU: python -m golfswing_baselines.pretraining STAGE OUT [options]

simulated   the network, on simulated pictures alone
teacher     the teacher, which then writes labels for the photographs to OUT
real        the network, on simulated pictures and the photographs with those labels
"""

import argparse
import math
import time
from collections.abc import Iterator
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from torch import Tensor

from golfswing_baselines.mobile.maps import Targets, losses
from golfswing_baselines.mobile.network import PoseNetwork
from golfswing_baselines.pretraining import teacher
from golfswing_baselines.pretraining.damage import damaged
from golfswing_baselines.pretraining.photos import Photos, backdrops, read_photos, rough_labels
from golfswing_baselines.pretraining.scenes import photo_scenes, simulated_scenes
from golfswing_baselines.pretraining.simulated import Stock, stocked

_BACKBONES = {"teacher": "facebook/dinov2-small"}
_MOBILENET = "timm/mobilenetv3_large_100.ra_in1k"
#: The published layers learn at this share of the rate, to keep what they know of real pictures.
_SLOWER = {"teacher": 0.04, "simulated": 0.35, "real": 0.5}
_PHOTO_SHARE = {"teacher": 0.22, "simulated": 0, "real": 0.3}
#: The log of the greatest stretch. The teacher must undo that of the photographs.
_WIDEST = {"teacher": 0.7, "simulated": 0.3, "real": 0.3}

#: Composing takes many small steps on the GPU, so it is done for this many batches together.
_BATCHES_AT_ONCE = 4

Batches = Iterator[tuple[Tensor, Targets]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("stage", choices=list(_SLOWER))
    parser.add_argument("out", type=Path, help="a .safetensors file")
    parser.add_argument("--minutes", type=float, required=True, help="in all, compiling included")
    parser.add_argument(
        "--start", type=Path, help="an earlier stage's weights. Default: a published backbone"
    )
    parser.add_argument("--backbone", type=Path, help="that backbone's file. Default: from the Hub")
    parser.add_argument("--photos", type=Path, help="their folder; `simulated` only validates on them")
    parser.add_argument("--bodies", type=Path, help="what label_bodies.py wrote")
    parser.add_argument("--labels", type=Path, help="what the stage `teacher` wrote")
    parser.add_argument("--rate", type=float, default=2e-3, help="the highest learning rate")
    parser.add_argument("--batch", type=int, default=128)
    parser.add_argument("--first-golfer", type=int, default=0, help="of the simulator's; also the seed")
    parser.add_argument("--workers", type=int, default=8, help="processes that draw pictures")
    parser.add_argument("--stock", type=int, default=16_000, help="pictures kept on the GPU, at 1.4 MB each")
    parser.add_argument("--compile", action=argparse.BooleanOptionalAction, default=torch.cuda.is_available())
    arguments = parser.parse_args()
    needed = {"simulated": (), "teacher": ("photos", "bodies"), "real": ("photos", "bodies", "labels")}
    for option in needed[arguments.stage] + ("bodies",) * bool(arguments.photos):
        if getattr(arguments, option) is None:
            parser.error(f"give --{option}")
    return arguments


def first_network(arguments: argparse.Namespace) -> PoseNetwork:
    """The network that a stage starts from."""
    dino = teacher.Dino() if arguments.stage == "teacher" else None
    network = PoseNetwork(dino, dino.WIDTHS) if dino else PoseNetwork()
    if arguments.start:
        network.load_state_dict(load_file(arguments.start))
        return network
    source = _BACKBONES.get(arguments.stage, _MOBILENET)
    published = load_file(arguments.backbone or hf_hub_download(source, "model.safetensors"))
    if dino:
        dino.load_published(published)
    else:
        network.backbone.load_state_dict({name: published[name] for name in network.backbone.state_dict()})
    return network


def batches(arguments: argparse.Namespace, stock: Stock) -> Batches:
    """Pictures and their labels, without end."""
    count = _BATCHES_AT_ONCE * arguments.batch
    widest, real = _WIDEST[arguments.stage], round(_PHOTO_SHARE[arguments.stage] * count)
    scenery = None
    if real:
        photos = read_photos(arguments.photos, "train", arguments.bodies, stock.device)
        labels = load_file(arguments.labels, str(stock.device)) if arguments.labels else rough_labels(photos)
        scenery = backdrops(photos, labels)
        usable = (labels["height"] + labels["root"][:, 0]).isfinite()
        # Those with a whole club are worth more.
        odds = usable * torch.where(photos.erased, 1.0, 2.0)
        print(f"{usable.sum():,} labelled photographs, {len(scenery):,} backdrops", flush=True)

    while True:
        stock.take_in(at_least=arguments.batch)
        scenes = simulated_scenes(stock.sample(count - real), scenery, widest)
        if real:
            rows = odds.multinomial(real, replacement=True)
            chosen = {name: column[rows] for name, column in (labels | {"picture": photos.pictures}).items()}
            scenes += photo_scenes(chosen, widest)
        pictures, targets = zip(*scenes, strict=True)
        seen, wanted = damaged(torch.cat(pictures), Targets(*map(torch.cat, zip(*targets, strict=True))))
        for rows in torch.randperm(count, device=stock.device).view(_BATCHES_AT_ONCE, -1):
            yield seen[rows], Targets(*(column[rows] for column in wanted))


def train(network: PoseNetwork, stream: Batches, arguments: argparse.Namespace, end_s: float) -> int:
    """Until the clock reads `end_s`, by when the learning rate has fallen to 0. Returns the steps."""
    groups: dict[tuple[bool, bool], list[Tensor]] = {}
    for name, parameter in network.named_parameters():
        published = name.startswith("backbone.") and not name.startswith("backbone.fine")
        groups.setdefault((published, name.endswith("weight") and parameter.ndim > 1), []).append(parameter)
    optimizer = torch.optim.AdamW(
        [
            {"params": members, "pace": _SLOWER[arguments.stage] ** published, "weight_decay": 0.05 * decays}
            for (published, decays), members in groups.items()
        ],
        betas=(0.9, 0.98),
        fused=True,
    )

    def terms_of(pictures: Tensor, targets: Targets) -> dict[str, Tensor]:
        with torch.autocast(pictures.device.type, torch.bfloat16, enabled=pictures.is_cuda):
            maps = network(pictures)
        return losses(maps, targets)

    compute = torch.compile(terms_of, dynamic=False) if arguments.compile else terms_of
    step, first_s = 0, time.monotonic()
    while (now := time.monotonic()) < end_s or not step:
        first_s = now if step <= 1 else first_s
        left = max(end_s - now, 0) / (end_s - first_s)
        for group in optimizer.param_groups:
            group["lr"] = arguments.rate * group["pace"] * min((step + 1) / 150, 1, left / 0.7)
        pictures, targets = next(stream)
        terms = compute(pictures.contiguous(memory_format=torch.channels_last), targets)
        torch.autograd.backward(torch.stack([*terms.values()]).sum())
        torch.nn.utils.clip_grad_norm_(network.parameters(), 3.0)
        optimizer.step()
        optimizer.zero_grad()
        if math.log2(step + 1).is_integer() or step % 1000 == 0:
            values = "  ".join(f"{name} {value.item():.3f}" for name, value in terms.items())
            print(f"step {step:,}, {end_s - now:.0f} s left:  {values}", flush=True)
        step += 1
    return step


def main() -> None:
    arguments, device = parse_arguments(), torch.device("cuda" if torch.cuda.is_available() else "cpu")
    end_s = time.monotonic() + 60 * arguments.minutes
    torch.manual_seed(arguments.first_golfer)
    torch.backends.cudnn.benchmark = True
    with stocked(arguments.first_golfer, arguments.workers, arguments.stock, device) as stock:
        network = first_network(arguments).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        steps = train(network, batches(arguments, stock), arguments, end_s)
    network.eval()
    seen = f"{steps * arguments.batch:,} samples of {stock.drawn:,} simulated pictures"

    def photos(split: str) -> Photos:
        return read_photos(arguments.photos, split, arguments.bodies, device)

    results = (
        teacher.label(network, photos("train")) if arguments.stage == "teacher" else network.state_dict()
    )
    halved = arguments.stage != "teacher"
    stored = {
        k: (v.half() if halved and v.is_floating_point() else v).contiguous() for k, v in results.items()
    }
    save_file(stored, arguments.out, {"seen": seen})
    print(seen, teacher.agreement(network, photos("validation")) if arguments.photos else "", flush=True)


if __name__ == "__main__":
    main()
