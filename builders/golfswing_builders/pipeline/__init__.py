"""The steps of a build, over one `Clip`: read, sync, check, label. `golfswing_builders.build` joins them."""
