"""Speed and memory of `golfswing_baselines.estimate` on a long video, made by repeating a short one.

python benchmarks/video_speed.py CLIP MINUTES
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import av

from golfswing_baselines import estimate


def repeat(clip, out, minutes):
    """Copies the packets, so nothing is encoded again."""
    with av.open(str(out), "w") as target:
        stream, shift, unit = None, 0, 0
        while shift * unit < 60 * minutes:
            with av.open(clip) as source:
                given = source.streams.video[0]
                stream, unit, length = stream or target.add_stream_from_template(given), given.time_base, 0
                for packet in source.demux(given):
                    if packet.dts is not None:
                        length += packet.duration
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                        target.mux(packet)
                shift += length


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        video = Path(scratch) / "long.mp4"
        repeat(sys.argv[1], video, float(sys.argv[2]))
        began, used = time.monotonic(), time.process_time()
        result = estimate(video)
        wall_s, cpu_s, count = time.monotonic() - began, time.process_time() - used, len(result.times_s)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{count:,} frames of {result.size_px}, {len(result.swings)} swings. {peak_mb:.0f} MB at most.")
    print(f"{count / wall_s:.1f} frames a second, and {1000 * cpu_s / count:.0f} ms of CPU for each.")
