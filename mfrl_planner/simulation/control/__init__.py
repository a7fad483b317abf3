"""The controllers that fly a simulated aircraft."""
