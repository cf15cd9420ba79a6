"""The paper's 2D pose models: HRNet, ViTPose and DEKR."""
