"""HRNet with a head that gives one heatmap for each point."""

from torch import Tensor, nn

from golfswing_baselines.models.hrnet.network import HRNet, HRNetSize
from golfswing_baselines.models.shared.crops import CropCoding
from golfswing_baselines.models.shared.layers import named, start_small
from golfswing_baselines.models.shared.top_down import HeatmapConfig, HeatmapModel


class HRNetNetwork(CropCoding):
    backbone: HRNetSize


class HRNetConfig(HeatmapConfig):
    network: HRNetNetwork


class _OnFinest(nn.Module):
    def __init__(self, width: int, points: int) -> None:
        super().__init__()
        self.final_layer = nn.Conv2d(width, points, 1)
        start_small(self.final_layer, 0.001)

    def forward(self, branches: list[Tensor]) -> Tensor:
        return self.final_layer.forward(branches[0])


class HRNetPose(HeatmapModel[HRNetConfig]):
    config_type = HRNetConfig

    def __init__(self, config: HRNetConfig) -> None:
        super().__init__(config)
        size = config.network.backbone
        self.network = named(backbone=HRNet(size, 1), head=_OnFinest(size.width, config.target.point_count))
