"""Data is the same however it is made, and no failure loses or spoils it."""

import os
import shutil
import signal
import socket
import threading
import time
from dataclasses import replace
from itertools import islice

import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose, assert_equal

from mfrl_planner import load_vehicle
from mfrl_training.config import load_config
from mfrl_training.data import cluster
from mfrl_training.data.encoding import paper_inputs
from mfrl_training.data.flights import baseline_curve
from mfrl_training.data.labelling import labelled_flights
from mfrl_training.data.shards import generate
from mfrl_training.errors import TrainingError
from mfrl_training.missions import paper_points, stream
from mfrl_training.run import TrainingRun

QUICK = load_config("quick")


@pytest.fixture(scope="module")
def two_workers():
    with cluster.connected(None, 2) as client:
        yield client


def test_a_local_cluster_listens_on_loopback_alone(two_workers):
    workers = [psutil.Process(pid) for pid in two_workers.run(os.getpid).values()]
    addresses = [
        connection.laddr.ip
        for process in (psutil.Process(), *workers)
        for connection in process.net_connections("tcp")
        if connection.status == psutil.CONN_LISTEN
    ]
    assert len(addresses) >= 3 and set(addresses) == {"127.0.0.1"}


def test_two_workers_of_a_given_scheduler_make_the_data_of_one(quick, two_workers, tmp_path):
    run = TrainingRun(QUICK, tmp_path, scheduler=two_workers.scheduler.address)
    for family in ("paper", "planned"):
        run.ensure([run.flights(family, "high", 40)])
        assert_equal(*(each.flights(family, "high", 40).load() for each in (run, quick.run)))


def test_a_killed_worker_loses_nothing(quick, two_workers, tmp_path):
    data = TrainingRun(QUICK, tmp_path).optimal_labels()
    victim, unfinished = min(two_workers.run(os.getpid).values()), []

    def kill_when_busy():
        while not any(two_workers.processing().values()):
            time.sleep(0.005)
        os.kill(victim, signal.SIGKILL)
        unfinished.extend(data.missing())

    killer = threading.Thread(target=kill_when_busy, daemon=True)
    killer.start()
    generate(two_workers, [data])
    killer.join(5)
    assert unfinished
    assert_equal(data.load(), quick.run.optimal_labels().load())


@pytest.fixture
def copy(quick, tmp_path):
    data = TrainingRun(QUICK, tmp_path).flights("paper", "high", 40)
    shutil.copytree(quick.run.flights("paper", "high", 40).folder, data.folder)
    return data


def test_only_missing_shards_are_made_again(copy, two_workers):
    whole, kept = copy.load(), copy.path(0).stat()
    copy.path(1).unlink()
    generate(two_workers, [copy])
    assert_equal(copy.load(), whole)
    assert copy.path(0).stat().st_ino == kept.st_ino


@pytest.mark.parametrize(
    ("changes", "key"), [({"seed": 1}, "seed = 0"), ({"vehicle": "x500"}, "vehicle.digest")]
)
def test_the_data_of_other_settings_is_refused(copy, tmp_path, changes, key):
    with pytest.raises(TrainingError, match=f"000000.npz: made with {key}"):
        TrainingRun(load_config("quick", **changes), tmp_path).flights(
            "paper", "high", 40
        ).missing()


@pytest.mark.parametrize("fault", ["empty", "truncated", "pickled", "newer"])
def test_a_bad_shard_is_named(copy, fault):
    path = copy.path(1)
    if fault == "pickled":
        copy.write(1, {"soc_needed": np.array([{}])})
    elif fault == "newer":
        replace(copy, recipe='{"format_version": 2}').write(1, {})
    else:
        path.write_bytes(path.read_bytes()[: 900 * (fault == "truncated")])
    cause = "format version 2 needs a newer" if fault == "newer" else "not a readable shard"
    with pytest.raises(TrainingError, match=f"000001.npz: {cause}"):
        copy.load()


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(TrainingError, match=address), cluster.connected(address, None):
            pass


def test_missions_that_no_pack_lasts_are_refused():
    vast = QUICK.missions.model_copy(update={"space_m": (1e5, 1e5, 10), "waypoints": (3, 3)})
    with pytest.raises(TrainingError, match="space_m smaller"):
        next(labelled_flights(load_vehicle("reference"), vast, "paper", "low", stream(0, "")))


def test_the_papers_flights_face_along_their_path():
    points = paper_points(np.random.default_rng(0), 6)
    segment, path = baseline_curve(load_vehicle("reference"), points)
    east, north = path.coefficients[1:, :2, 1].T
    facing = np.exp(1j * segment.headings.at_points[1:-1])
    assert_allclose(facing, (east + 1j * north) / np.hypot(east, north))


def test_the_papers_inputs_have_a_row_for_each_waypoint():
    vehicle, missions = load_vehicle("reference"), QUICK.missions
    for flight, *_ in islice(labelled_flights(vehicle, missions, "paper", "low", stream(0, "")), 9):
        rows, duration_s = paper_inputs(flight, missions.space_m)
        assert 5 <= len(rows) <= 14 and rows[:, 5].tolist() == [0] * (len(rows) - 1) + [1]
        mean_leg_m = np.linalg.norm(np.diff(rows[:, :3] * [50, 50, 5], axis=0), axis=1).mean()
        assert rows[:, 6].sum() * mean_leg_m == pytest.approx(duration_s, rel=1e-5)
