"""The table of transitions, and what holds under any run of events."""

import math
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from mfrl_planner import Mission
from mfrl_planner.autopilot.interface import CommandKind
from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.errors import MfrlError
from mfrl_planner.executor.flight_record import AircraftSession, record_of, restore
from mfrl_planner.executor.states import TRANSITIONS, Phase, StateMachine, Trigger
from mfrl_planner.mission import CircleFence
from support.flights import CALIBRATED, Rig

KEEP_OUT = CircleFence((30, 0), 8, inclusion=False)
RESERVE_SOC = 0.2


def test_the_diagram_in_the_docs_is_the_table():
    text = (Path(__file__).parents[2] / "docs/executor_states.md").read_text()
    drawn = {
        (source, trigger.upper(), target)
        for source, target, triggers in re.findall(r"^ +(\w+) --> (\w+): (.+)$", text, re.MULTILINE)
        for trigger in triggers.split(", ")
    }
    assert drawn == {
        (source.name, trigger.name, target.name)
        for trigger, (sources, target) in TRANSITIONS.items()
        for source in sources
    }


def test_every_state_but_a_lost_link_can_land_and_nothing_else_is_a_transition():
    assert TRANSITIONS[Trigger.LAND][0] == set(Phase) - {Phase.DISCONNECTED}
    with pytest.raises(RuntimeError, match="START is not a transition from IDLE"):
        StateMachine().fire(Trigger.START)


class RandomDay:
    """Events of every kind, with the invariants checked at every step."""

    def __init__(self, planner, seed):
        self.random = np.random.default_rng(seed)
        self.rig = Rig(
            planner,
            0.08,
            seed,
            self_arming=False,
            soc=0.5,
            settings=CALIBRATED,
            error_m=(0, 0, self.random.uniform(-9, 9)),
        )
        self.rig.executor.area.set_fences((KEEP_OUT,), 40.0)
        self.goals, self.low_hold_s, self.phases, self.blown = [], 0.0, set(), False

    def goal(self):
        count = self.random.integers(1, 4)
        points_m = self.random.uniform((-50, -50, -3), (70, 50, 25), (count, 3))
        if self.random.random() < 0.3:
            points_m = np.vstack([points_m, [*points_m[-1, :2], 0.0]])
        mission = Mission(points_m + self.rig.error_m, hold_s=self.random.choice([0.0, 2.0]))
        self.goals.append(self.rig.fly(mission, arm=self.random.random() < 0.8))

    def reset(self):
        if self.rig.executor.controller.follows_reference and self.rig.odometry and self.rig.link:
            self.rig.error_m += self.random.choice([-1, 1], 3) * self.random.uniform(2, 6, 3)
            self.rig.reset_count += 1

    def restart(self):
        rig = self.rig
        if rig.link and rig.odometry:
            record = record_of(rig.executor, AircraftSession(()))
            rig.restart()
            rig.run(rig.step_s)
            restore(rig.executor, record)
            self.goals = []

    def event(self):
        rig, random, executor = self.rig, self.random, self.rig.executor
        modes = FlightMode.OTHER, FlightMode.HOLD, FlightMode.LAND, FlightMode.OFFBOARD
        choices = [
            *6 * [self.goal],
            lambda: self.goals and executor.cancel(self.goals[-1]),
            lambda: self.goals.append(executor.take_off(4.0, arm=True)),
            *2 * [executor.pause, executor.resume],
            executor.return_home,
            executor.land,
            self.reset,
            self.restart,
            lambda: rig.autopilot.modes.switch(modes[random.integers(4)]),
            lambda: rig.blow(*random.uniform(-2, 2, 2), reported=True),
            lambda: setattr(rig, str(random.choice(["link", "odometry", "battery"])), False),
            *2 * [self.mend],
        ]
        with suppress(MfrlError):
            choices[random.integers(len(choices))]()

    def mend(self):
        self.rig.link = self.rig.odometry = self.rig.battery = True

    def run(self, duration_s):
        rig = self.rig
        for _ in range(math.ceil(duration_s / rig.step_s)):
            sent, was_down = len(rig.commands), rig.aircraft.position_m[2] <= 0.01
            clear_m = math.dist(rig.aircraft.position_m[:2], KEEP_OUT.centre_m) - KEEP_OUT.radius_m
            was_commanding = rig.setpoint is not None
            rig.run(rig.step_s)
            self.phases.add(rig.phase)
            asked = any(goal.accepted and not goal.result for goal in self.goals)
            new = {command.request for command, _ in rig.commands[sent:]}
            assert asked or not new & {CommandKind.ARM, CommandKind.TAKE_OFF}
            assert CommandKind.ARM not in new or rig.executor.controller.goal.request.arm
            self.low_hold_s = (self.low_hold_s + rig.step_s) * (
                rig.phase in ("HOLDING", "PAUSED") and rig.aircraft.soc < RESERVE_SOC
            )
            assert self.low_hold_s == 0
            # Braking with no link or under a pilot may carry the aircraft anywhere.
            self.blown = (
                (self.blown or not was_commanding) and clear_m < 2 if clear_m < 2 else False
            )
            if rig.setpoint is None:
                continue
            place_m = rig.setpoint.position_m - rig.error_m
            climb_mps = rig.setpoint.velocity_mps[2]
            assert asked or not (was_down and climb_mps > 0.05 and rig.phase != "LANDING")
            assert place_m[2] > -0.1 or (
                rig.phase == "LANDING" and place_m[2] > -0.6 and climb_mps >= -1
            )
            assert place_m[2] < 40
            assert self.blown or math.dist(place_m[:2], KEEP_OUT.centre_m) > KEEP_OUT.radius_m


def random_day(planner, seed):
    day = RandomDay(planner, seed)
    for _ in range(40):
        day.event()
        day.run(day.random.choice([0.08, 0.5, 2.0, 6.0, 12.0]))
    day.mend()
    if day.rig.autopilot.status().mode in (FlightMode.OTHER, FlightMode.HOLD):
        day.rig.autopilot.modes.switch(FlightMode.LAND)
    while not day.rig.is_down:
        day.run(5.0)
        assert day.rig.aircraft.soc > RESERVE_SOC / 2
    assert all(goal.result and goal.result.code.name != "INTERNAL_ERROR" for goal in day.goals)
    assert not any("Traceback" in text for text in day.rig.warnings)
    return day


@pytest.mark.parametrize("seed", range(8))
def test_no_run_of_events_takes_off_unasked_or_leaves_the_limits(planners, seed):
    assert "FLYING" in random_day(planners[("x500", "reference")[seed % 2]], seed).phases
