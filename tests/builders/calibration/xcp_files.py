"""Writing .xcp files in Nexus's layout."""

from scipy.spatial.transform import Rotation


def xcp_camera(device, camera_from_world, size=(640, 480), focal_px=600, system="DV"):
    """A camera with no distortion, whose principal point is the image's centre."""
    centre = f"{size[0] / 2} {size[1] / 2}"
    orientation = " ".join(map(str, Rotation.from_matrix(camera_from_world.rotation).as_quat()))
    position = " ".join(map(str, camera_from_world.inverse().translation_m * 1000))
    return f"""  <Camera DEVICEID="{device}" DISPLAY_TYPE="{"Vue" if system == "DV" else "Vero"}"
      PIXEL_ASPECT_RATIO="1" SENSOR_SIZE="{size[0]} {size[1]}" SYSTEM="{system}">
    <KeyFrames>
      <KeyFrame FOCAL_LENGTH="{focal_px}" IMAGE_ERROR="0.25" ORIENTATION="{orientation}"
        POSITION="{position}" PRINCIPAL_POINT="{centre}" VICON_RADIAL2="Vicon3Parameter {centre} 0 0 0"/>
    </KeyFrames>
  </Camera>
"""


def write_xcp(path, *cameras):
    # As in Nexus, no two trials' files have the same bytes.
    path.write_text(f'<Cameras NAME="{path.stem}" VERSION="2.0">\n{"".join(cameras)}</Cameras>\n', "utf-8")
    return path
