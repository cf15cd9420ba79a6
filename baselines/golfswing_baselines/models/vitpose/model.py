"""ViTPose: a vision transformer with a head that gives one heatmap for each point."""

from pydantic import PositiveInt

from golfswing_baselines.models.shared.crops import CropCoding
from golfswing_baselines.models.shared.layers import TransformerSize, named
from golfswing_baselines.models.shared.top_down import HeatmapConfig, HeatmapModel
from golfswing_baselines.models.vitpose.network import VisionTransformer, deconvolution_head


class ViTNetwork(CropCoding):
    backbone: TransformerSize
    head_width: PositiveInt


class ViTPoseConfig(HeatmapConfig):
    network: ViTNetwork


class ViTPose(HeatmapModel[ViTPoseConfig]):
    config_type = ViTPoseConfig

    def __init__(self, config: ViTPoseConfig) -> None:
        super().__init__(config)
        size = config.network
        self.network = named(
            backbone=VisionTransformer(size.input_px, size.backbone),
            head=deconvolution_head(size.backbone.width, size.head_width, config.target.point_count),
        )

    def depth_below_top(self, parameter: str) -> int:
        depth = self.config.network.backbone.depth
        if parameter.startswith("backbone.layers."):
            return depth - int(parameter.split(".")[2])
        return depth + 1 if parameter.startswith(("backbone.pos_embed", "backbone.patch_embed")) else 0
