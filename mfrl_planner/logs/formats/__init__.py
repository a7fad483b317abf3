"""Readers of ROS 2 bags and MATLAB files."""
