"""Pictures of posed bodies: meshes, clothes, scenery, light and a camera's shutter."""
