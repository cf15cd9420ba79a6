"""Runs one model in OpenMMLab, from its stock configuration. compare.py starts this.

Usage: python run_openmmlab.py FOLDER, which holds config.json, weights.pth, inputs.npz and
lesson.npz.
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
from mmdet.structures import DetDataSample  # noqa: E402
from mmengine import Config  # noqa: E402
from mmengine.structures import InstanceData  # noqa: E402
from mmpose.datasets.transforms import GenerateTarget, PackPoseInputs  # noqa: E402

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
        model.backbone.drop_path_rate = trunk["drop_path"]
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
        config.codec.update(input_size=(size["input_px"],) * 2, heatmap_size=(size["input_px"] // 4,) * 2)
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


def box_samples(given):
    for picture, boxes, classes in zip(given["pictures"], given["boxes"], given["classes"], strict=True):
        truth = InstanceData(bboxes=torch.tensor(boxes).float(), labels=torch.tensor(classes))
        yield DetDataSample(gt_instances=truth, metainfo={"img_shape": picture.shape[:2]})


def pose_samples(name, codec, given):
    """With the targets that their own codec makes."""
    for picture, points in zip(given["pictures"], given["points"], strict=True):
        visible = np.isfinite(points[:, 0])
        if name == "dekr":  # As their augmentation marks them.
            visible &= ((points >= 0) & (points <= len(picture))).all(axis=1)
        labels = {"keypoints": np.nan_to_num(points)[None], "keypoints_visible": np.float32(visible)[None]}
        yield PackPoseInputs()(GenerateTarget(codec)({"img": picture, **labels}))["data_samples"]


@torch.enable_grad()
def learnt(name, model, given):
    samples = box_samples(given) if "boxes" in given else pose_samples(name, model.cfg.codec, given)
    pictures = list(torch.tensor(given["pictures"]).permute(0, 3, 1, 2))
    if name == "yolox":
        model.bbox_head.use_l1 = True  # As after the epochs with mosaic.
        model.data_preprocessor.batch_augments = None
    torch.randperm = torch.arange  # Their random choice of boxes becomes the first ones, as on our side.
    batch = model.data_preprocessor({"inputs": pictures, "data_samples": list(samples)}, True)
    terms = model.train()(**batch, mode="loss")
    losses = [sum(term) if isinstance(term, list) else term for key, term in terms.items() if "loss" in key]
    sum(losses).backward()
    parameters, state = sorted(model.named_parameters()), sorted(model.state_dict().items())
    return {
        "losses": np.sort([loss.item() for loss in losses]),
        "gradients": torch.cat([p.grad.flatten() for _, p in parameters if p.grad is not None]).numpy(),
        "statistics": torch.cat([t for key, t in state if key.endswith("running_var")]).numpy(),
    }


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
    found = {"input": seen[0].numpy(), "raw": raw, "values": values, "scores": scores, "classes": classes}
    np.savez(folder / "answer.npz", **found, **learnt(name, model, np.load(folder / "lesson.npz")))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
