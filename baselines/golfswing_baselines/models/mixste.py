"""MixSTE as a lifter."""

from golfswing_baselines.models.lifting import LifterConfig, LifterNetwork, ScreenLifter
from golfswing_baselines.networks.layers import TransformerSize
from golfswing_baselines.networks.mixste import MixSTE
from golfswing_baselines.parts import point_count


class MixSTENetwork(LifterNetwork):
    transformer: TransformerSize


class MixSTEConfig(LifterConfig):
    network: MixSTENetwork


class MixSTELifter(ScreenLifter[MixSTEConfig]):
    config_type = MixSTEConfig

    def __init__(self, config: MixSTEConfig) -> None:
        super().__init__(config)
        self.network = MixSTE(config.network.frames, point_count(config.part), config.network.transformer)
