import torch

torch.set_num_threads(1)  # the networks are small, and threads only wait on one another
