"""From 2D to 3D: MixSTE and triangulation. The ray lifter has the folder `rays`."""
