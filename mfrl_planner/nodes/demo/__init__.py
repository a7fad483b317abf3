"""`pixi run demo`: a mission flown in Gazebo by the planner, executor and simulator nodes."""
