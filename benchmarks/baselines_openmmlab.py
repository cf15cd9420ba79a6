"""Runs one model in OpenMMLab, from its stock configuration. baselines_parity.py starts this.

Usage: python baselines_openmmlab.py FOLDER, which holds config.json, weights.pth and inputs.npz.
"""

import json
import sys
from importlib import import_module
from pathlib import Path

# MMPose wants a fork of pycocotools that no longer builds, and does not use it here.
for suffix in ("", ".coco", ".cocoeval", ".mask"):
    sys.modules[f"xtcocotools{suffix}"] = import_module(f"pycocotools{suffix}")

import mmdet.apis  # noqa: E402
import mmpose.apis  # noqa: E402
import numpy as np  # noqa: E402
import torch  # noqa: E402
from mmengine import Config  # noqa: E402

STOCK = {
    "yolox": "yolox/yolox_s_8xb8-300e_coco.py",
    "faster-rcnn": "faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py",
    "hrnet": "body_2d_keypoint/topdown_heatmap/coco/td-hm_hrnet-w48_8xb32-210e_coco-384x288.py",
    "vitpose": "body_2d_keypoint/topdown_heatmap/coco/td-hm_ViTPose-huge_8xb64-210e_coco-256x192.py",
    "dekr": "body_2d_keypoint/dekr/coco/dekr_hrnet-w48_8xb10-140e_coco-640x640.py",
}


def stock(package, name):
    return Config.fromfile(Path(package.__file__).parent / ".mim/configs" / STOCK[name])


def detector(name, size):
    config = stock(mmdet, name)
    model, stem = config.model, size["stem"]
    if name == "yolox":
        model.backbone.widen_factor = stem / 64
        model.neck.update(in_channels=[4 * stem, 8 * stem, 16 * stem], out_channels=4 * stem)
        model.bbox_head.update(num_classes=2, in_channels=4 * stem, feat_channels=4 * stem)
    else:
        width = size["pyramid_width"]
        model.backbone.base_channels = stem
        model.neck.update(in_channels=[stem << n for n in range(2, 6)], out_channels=width)
        model.rpn_head.update(in_channels=width, feat_channels=width)
        model.roi_head.bbox_roi_extractor.out_channels = width
        model.roi_head.bbox_head.update(
            num_classes=2, in_channels=width, fc_out_channels=size["hidden_width"]
        )
    return mmdet.apis.init_detector(config, palette="random", device="cpu")


def pose_model(name, size, flip_order):
    config = stock(mmpose, name)
    model, trunk = config.model, size["backbone"]
    if name == "vitpose":
        width = trunk["width"]
        model.backbone.arch = {
            "embed_dims": width,
            "num_layers": trunk["depth"],
            "num_heads": trunk["heads"],
            "feedforward_channels": 4 * width,
        }
        model.head.update(in_channels=width, out_channels=22, deconv_out_channels=[size["head_width"]] * 2)
    else:
        for number, stage in enumerate(model.backbone.extra.values(), 1):
            stage.num_blocks = [trunk["blocks"]] * number
            if number > 1:
                stage.num_channels = [trunk["width"] << n for n in range(number)]
    if name == "hrnet":
        model.head.update(in_channels=trunk["width"], out_channels=22)
    if name == "dekr":
        model.head.update(in_channels=15 * trunk["width"], num_keypoints=22, rescore_cfg=None)
        model.head.num_heatmap_filters = size["heatmap_width"]
        model.head.num_displacement_filters_per_keypoint = size["offset_width"]
        config.test_dataloader.dataset.pipeline[1].input_size = (size["input_px"],) * 2
    built = mmpose.apis.init_model(config, device="cpu")
    built.dataset_meta["flip_indices"] = flip_order
    return built


def raw_outputs(name, model, images, boxes):
    if name != "faster-rcnn":
        output = model(images, None, mode="tensor")
        return [output] if torch.is_tensor(output) else [m for group in output for m in group]
    levels = model.extract_feat(images)
    maps = [level.permute(0, 2, 3, 1) for group in model.rpn_head(levels) for level in group]
    second = model.roi_head._bbox_forward(levels, torch.tensor(np.pad(boxes, ((0, 0), (1, 0)))).float())
    return [*maps, second["cls_score"], second["bbox_pred"]]


def decoded(name, model, picture, boxes):
    if name in ("yolox", "faster-rcnn"):
        found = mmdet.apis.inference_detector(model, picture).pred_instances[:100]
        return found.bboxes.numpy(), found.scores.numpy(), found.labels.numpy()
    if name == "dekr":
        results = mmpose.apis.inference_bottomup(model, picture)
    else:
        results = mmpose.apis.inference_topdown(model, picture, boxes)
    points = np.concatenate([result.pred_instances.keypoints for result in results])
    scores = np.concatenate([result.pred_instances.keypoint_scores for result in results]).mean(axis=1)
    return points.reshape(len(points), -1), scores, np.zeros(len(points), int)


@torch.no_grad()
def main(folder):
    config, given = json.loads((folder / "config.json").read_text()), np.load(folder / "inputs.npz")
    name, size, boxes = config["model"], config["network"], given["boxes"]
    detects = name in ("yolox", "faster-rcnn")
    model = detector(name, size) if detects else pose_model(name, size, given["flip_order"].tolist())
    weights = torch.load(folder / "weights.pth")
    weights._metadata = model.state_dict()._metadata  # Or MMPose would take them for an old version's.
    model.load_state_dict(weights, strict=True)

    seen = []
    model.backbone.register_forward_pre_hook(lambda _, arguments: seen.append(arguments[0]))
    values, scores, classes = decoded(name, model, given["picture"], boxes)
    raw = torch.cat([maps.flatten() for maps in raw_outputs(name, model, seen[0], boxes)]).numpy()
    np.savez(
        folder / "answer.npz", input=seen[0].numpy(), raw=raw, values=values, scores=scores, classes=classes
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
