"""What the data means: skeleton, cameras, tables, manifest and recipe."""

#: A folder that holds this is a release.
MANIFEST_FILE = "manifest.json"
