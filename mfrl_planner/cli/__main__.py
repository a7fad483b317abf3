"""`python -m mfrl_planner.cli` is `mfrl`."""

from mfrl_planner.cli.main import main

if __name__ == "__main__":
    main()
