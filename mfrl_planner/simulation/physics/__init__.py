"""The rigid body, the motors and the battery of a simulated aircraft."""
