"""Each format of point cloud gives the points that were written, or a refusal."""

import struct

import numpy as np
import pyproj
import pytest

from mfrl_planner.environment.cloud_reader import check_near_mission, read_obstacles
from mfrl_planner.environment.lzf import decompress
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.geodesy import Home, east_north_m
from support.map_files import HOME, UTM, projected, write_las, write_ply

POINTS_M = np.random.default_rng(1).integers(-400, 400, (50, 3)) / 4
ROW = [("intensity", "u1"), ("y", "f4"), ("x", "f8"), ("z", "f4"), ("ring", "u2")]
PLY = (
    "ply\r\nformat {} 1.0\r\ncomment made here\r\nelement vertex 50\r\nproperty uchar intensity\r\n"
    "property float32 y\r\nproperty double x\r\nproperty float z\r\nproperty ushort ring\r\n"
    "element face 0\r\nproperty list uchar int vertex_indices\r\nend_header\r\n"
)
PCD = (
    "# .PCD v0.7\nVERSION 0.7\nFIELDS _ y x z _\nSIZE 1 4 8 4 1\nTYPE U F F F U\n"
    "COUNT 1 1 1 1 2\nWIDTH 50\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 50\nDATA {}\n"
)


def contents() -> dict[str, bytes]:
    table = np.zeros(50, ROW)
    table["x"], table["y"], table["z"] = POINTS_M.T
    lines = [f"7 {y} {x} {z} 1" for x, y, z in POINTS_M]
    by_field = b"".join(table[name].tobytes() for name, _ in ROW)
    runs = [by_field[at : at + 32] for at in range(0, len(by_field), 32)]
    packed = b"".join(bytes([len(run) - 1]) + run for run in runs)
    sizes = struct.pack("<II", len(packed), len(by_field))
    swapped = table.astype(table.dtype.newbyteorder(">"))
    return {
        "ascii.ply": (PLY.format("ascii") + "\r\n".join(lines)).encode(),
        "little.ply": PLY.format("binary_little_endian").encode() + table.tobytes(),
        "big.ply": PLY.format("binary_big_endian").encode() + swapped.tobytes(),
        "ascii.pcd": (PCD.format("ascii") + " 0\n".join(lines) + " 0").encode(),
        "binary.pcd": PCD.format("binary").encode() + table.tobytes(),
        "packed.pcd": PCD.format("binary_compressed").encode() + sizes + packed,
    }


@pytest.mark.parametrize("name", [*contents(), "a.las", "a.laz"])
def test_a_whole_file_is_read_and_a_cut_one_refused(tmp_path, name):
    path = tmp_path / name
    whole = contents().get(name) or write_las(path, POINTS_M).read_bytes()
    path.write_bytes(whole)
    assert read_obstacles(path) == pytest.approx(POINTS_M)
    for length in range(0, len(whole) - 20, 23):
        path.write_bytes(whole[:length])
        with pytest.raises(OptionError, match=name):
            read_obstacles(path)


def test_lzf_copies_overlap_and_stay_within_the_buffers():
    def unpacked(packed, length):
        plain = np.zeros(length, np.uint8)
        return decompress(np.frombuffer(packed, np.uint8), plain) and plain.tobytes()

    packed = b"\x02abc" + b"\x40\x02" + b"\xe0\x03\x00"  # 4 bytes from 3 back; 12 from 1 back
    assert unpacked(packed, 19) == b"abcabca" + 12 * b"a"
    assert not any(unpacked(*bad) for bad in [(packed, 18), (packed, 20), (b"\x00a\x40\x02", 5)])


@pytest.mark.parametrize(
    ("crs", "home", "unit_m"),
    [
        (UTM, HOME, 1.0),
        ("EPSG:2227", Home(37.5, -122.0, 400.0), 1200 / 3937),
        ("EPSG:2227+5703", Home(37.5, -122.0, 400.0), 1.0),  # feet across, and metres up
    ],
)
def test_a_las_file_is_placed_by_its_reference_system(tmp_path, crs, home, unit_m):
    points = np.add([[0, 0, 0], *(POINTS_M + 200)], (*projected(crs, home), 403 / unit_m))
    east, north = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(*points.T[:2])
    places_m = east_north_m(home, np.column_stack([north, east]), [])
    for classes, ground_m in ((1, 400), ([2] + 50 * [1], 403)):  # its own ground comes first
        path = write_las(tmp_path / "a.las", points, crs, classes)
        expected_m = np.column_stack([places_m, points[:, 2] * unit_m - ground_m])
        assert read_obstacles(path, home) == pytest.approx(expected_m, abs=0.002)
    write_las(path, points, crs)
    for wrong, cause in [
        (None, "--home"),
        (Home(*home[:2]), "unknown"),
        (Home(*home[:2], 9), "lowest"),
    ]:
        with pytest.raises(OptionError, match=cause):
            read_obstacles(path, wrong)


def test_no_points_or_a_mesh_is_not_free_space(tmp_path):
    for points_m in (np.zeros((0, 3)), np.full((5, 3), np.nan)):
        with pytest.raises(OptionError, match="no points"):
            read_obstacles(write_ply(tmp_path / "a.ply", points_m))
    (tmp_path / "a.ply").write_bytes(contents()["ascii.ply"].replace(b"face 0", b"face 9"))
    with pytest.raises(OptionError, match="mesh"):
        read_obstacles(tmp_path / "a.ply")


@pytest.mark.parametrize(
    ("scale", "shift"), [(1, (462_000, 5_250_000, 0)), (1, (0, 0, 400)), (1e-5, (8.5, 47.4, 0))]
)
def test_a_cloud_in_another_frame_is_refused(scale, shift):
    mission_m = np.array([[0, 0, 10], [50, 0, 10.0]])
    check_near_mission(POINTS_M, mission_m, HOME)
    with pytest.raises(OptionError, match="its points are around"):
        check_near_mission(POINTS_M * scale + shift, mission_m, HOME)
