"""One small trial in each of the text formats."""

import numpy as np

NEXUS = """\
Devices
1000
,,Plate - Force
Frame,Sub Frame,Fx
,,N
101,0,3.5
104,9,3.5

Trajectories
100
,,Sub:A,,,Sub:B,,
Frame,Sub Frame,X,Y,Z,X,Y,Z
,,mm,mm,mm,mm,mm,mm
101,0,1.5,2.5,3.5,10.25,20.25,1030.25
102,0,,,,11.25,21.25,1031.25
103,0,2.5,3.5,4.5,12.25,22.25,1032.25
104,0,3.5,4.5,5.5,13.25,23.25,1033.25
"""
TRC = """\
PathFileType,4,(X/Y/Z),trial
DataRate,CameraRate,NumFrames,NumMarkers,Units
100,100,4,2,mm
Frame#,Time,Sub:A,,,Sub:B,,
,,X1,Y1,Z1,X2,Y2,Z2

1,1.00,1.5,2.5,3.5,10.25,20.25,1030.25
2,1.01,,,,11.25,21.25,1031.25
3,1.02,2.5,3.5,4.5,12.25,22.25,1032.25
4,1.03,3.5,4.5,5.5,13.25,23.25,1033.25
""".replace(",", "\t")
OLDER_NEXUS = """\
TRAJECTORIES
100,Hz
,Sub:A,,,Sub:B,,,Sub:C,,
Field #,X,Y,Z,X,Y,Z,X,Y,Z
101,1.5,2.5,3.5,10.25,20.25,1030.25,7.5,8.5,9.5
102,,,,11.25,21.25,1031.25,7.5,8.5,9.5
103,2.5,3.5,4.5,12.25,22.25,1032.25,7.5,8.5,9.5
104,3.5,4.5,5.5,13.25,23.25,1033.25,7.5,8.5,9.5

ANALOG
1000,Hz
Sample #,Fx
1001,3.5
"""
MOTIVE = """\
Format Version,1.23,Take Name,trial,Export Frame Rate,100.0,Total Exported Frames,4,Length Units,Millimeters

,Type,Rigid Body Marker,Rigid Body Marker,Rigid Body Marker,Marker,Marker,Marker,Marker,Marker,Marker
,Name,Sub:A,Sub:A,Sub:A,Sub:A,Sub:A,Sub:A,Sub:B,Sub:B,Sub:B
,ID,7,7,7,1,1,1,2,2,2
,,Position,Position,Position,Position,Position,Position,Position,Position,Position
Frame,Time (Seconds),X,Y,Z,X,Y,Z,X,Y,Z
100,1.00,9,9,9,1.5,2.5,3.5,10.25,20.25,1030.25
101,1.01,9,9,9,,,,11.25,21.25,1031.25
102,1.02,9,9,9,2.5,3.5,4.5,12.25,22.25,1032.25
103,1.03,9,9,9,3.5,4.5,5.5,13.25,23.25,1033.25
"""
QTM = """\
FILE_VERSION,2
NO_OF_FRAMES,4
NO_OF_MARKERS,2
FREQUENCY,100
DATA_INCLUDED,3D
EVENT,Impact,103,1.02
MARKER_NAMES,Sub:A,Sub:B
TRAJECTORY_TYPES,Measured,Measured
Frame,Time,Sub:A X,Sub:A Y,Sub:A Z,Sub:B X,Sub:B Y,Sub:B Z,
101,1.00,1.5,2.5,3.5,10.25,20.25,1030.25
102,1.01,0.0,0.0,0.0,11.25,21.25,1031.25
103,1.02,2.5,3.5,4.5,12.25,22.25,1032.25
104,1.03,3.5,4.5,5.5,13.25,23.25,1033.25
""".replace(",", "\t")

EXPECTED_M = 0.001 * np.array(
    [
        [[1.5, 2.5, 3.5], [10.25, 20.25, 1030.25]],
        [[np.nan] * 3, [11.25, 21.25, 1031.25]],
        [[2.5, 3.5, 4.5], [12.25, 22.25, 1032.25]],
        [[3.5, 4.5, 5.5], [13.25, 23.25, 1033.25]],
    ]
)


def without_line(text, part):
    return "".join(line for line in text.splitlines(keepends=True) if part not in line)
