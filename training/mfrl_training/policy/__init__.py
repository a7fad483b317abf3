"""The time-allocation policy: its network, labels and training."""
