"""Run the named benchmarks, or all of them, each printing Markdown tables."""

import argparse
import importlib
import os
import sys
from pathlib import Path

NAMES = (
    "solve",
    "plans",
    "scaling",
    "savings",
    "start_up",
    "survey",
    "stress",
    "environment",
    "maps",
    "simulator",
    "gazebo",
    "autopilots",
    "exports",
    "mission_mode",
    "models",
    "racing",
    "estimator",
    "logs",
    "cells",
    "reserve",
    "executor",
    "whole_flights",
    "avoidance",
    "refusals",
    "workers",
    "fitting",
    "before_take_off",
    "fit_trust",
    "growth",
    "latency",
)


def main():
    parser = argparse.ArgumentParser(prog="pixi run bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    names = parser.parse_args().names or NAMES
    for name in set(names) - set(NAMES):
        parser.error(f"{name} is none of {', '.join(NAMES)}")
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    sys.path.append(str(Path(__file__).parents[1] / "test"))  # for its missions and oracles
    for name in names:
        module = importlib.import_module(f"benchmarks.{name}")
        print(f"## {module.__doc__}\n", flush=True)
        module.run()


main()
