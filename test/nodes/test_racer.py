"""The racer node flying the simulator node, each in a process of its own."""

import math
import re

from diagnostic_msgs.msg import DiagnosticArray
from std_srvs.srv import SetBool

from mfrl_planner.nodes import topics
from mfrl_planner.nodes.client import START_TIMEOUT_S
from mfrl_planner.nodes.sandbox import node_process, private_network
from support.planner_client import PlannerClient

RACER = "vehicle:=racer track:=split_s laps:=1 odom_timeout_s:=0.2 use_sim_time:=true"
SIMULATOR = (
    "vehicle:=racer publish_clock:=true start_east_m:=-5 start_north_m:=4.5 start_up_m:=1.2 "
    f"start_yaw_rad:={math.radians(-60)} time_scale:=2"
)


def process(name, parameters):
    return node_process(name, *(word for pair in parameters.split() for word in ("-p", pair)))


def test_it_waits_to_be_started_and_then_flies_a_lap():
    with (
        private_network(),
        process("racer", RACER) as racer,
        PlannerClient(alive=lambda: racer.poll() is None) as client,
    ):
        commands, states = [], []

        def on_diagnostics(message):
            states.extend(part.message for part in message.status if part.name == "racer: race")

        def start():
            return client.request(SetBool, topics.RACE_SERVICE, data=True)

        client.node.create_subscription(*topics.RATE_COMMAND[:2], commands.append, 1000)
        client.node.create_subscription(DiagnosticArray, "/diagnostics", on_diagnostics, 10)
        with process("simulator", SIMULATOR):
            client.wait_for(lambda: states, START_TIMEOUT_S)
            assert not commands
            for _ in range(3):  # until the first command, the simulator waits for no busy racer
                client.wait_for(lambda: start().success, START_TIMEOUT_S)
                states.clear()
                client.wait_for(lambda: states[1:] and states[-1] != "racing")
                if len(commands) > 10:
                    break
            client.wait_for(lambda: "braking" not in states[-1])
            assert re.fullmatch(r"finished in [\d.]+ s", states[-1])
            assert not start().success  # it is no longer at the start
        assert 30 < max(command.thrust_mps2 for command in commands) <= 3.3 * 9.81 + 1e-9
        assert abs(commands[-1].thrust_mps2 - 9.81) < 1  # it hands over in a hover
