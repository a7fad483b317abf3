"""What the executor watches: its inputs, the ground, the charge and the disturbances."""
