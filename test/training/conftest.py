import pytest
import torch

from mfrl_training.config import load_config
from mfrl_training.run import TrainingRun
from mfrl_training.stages import Stages
from support.training import mfrl_train

torch.set_num_threads(1)  # the networks are small, and threads only wait on one another


@pytest.fixture(scope="session")
def quick(tmp_path_factory):
    """The stages of a finished run of `quick`. Tests may add to its folder, but change nothing."""
    folder = tmp_path_factory.mktemp("quick")
    mfrl_train("all", "--config", "quick", "--out", folder, "--workers", 1)
    return Stages(TrainingRun(load_config("quick"), folder, workers=1), "")
