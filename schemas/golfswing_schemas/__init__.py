"""What the data means: skeleton, cameras, tables, manifest and recipe."""
