"""Configurations, and what is said of bad ones."""

import pytest

from mfrl_training.config import config_names, load_config
from mfrl_training.errors import TrainingError
from mfrl_training.run import TrainingRun

HEAD = "format_version: 1\n"


@pytest.mark.parametrize("name", config_names())
def test_each_shipped_configuration_trains_both_kinds_of_input(name):
    config = load_config(name)
    assert (config.surrogate.inputs, config.comparison.surrogate.inputs) == ("physical", "paper")


def test_a_file_changes_only_what_it_names_and_finds_its_vehicle_beside_it(tmp_path):
    (tmp_path / "mine.yaml").write_text(HEAD + "vehicle: quad.yaml\nppo: {steps: 3}")
    config, default = load_config(str(tmp_path / "mine.yaml")), load_config("default")
    assert config.ppo == default.ppo.model_copy(update={"steps": 3})
    assert (config.surrogate, config.vehicle) == (default.surrogate, str(tmp_path / "quad.yaml"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("seed: 1", "format_version: missing"),
        ("format_version: 2", "needs a newer mfrl_planner"),
        (HEAD + "ppo: {steps: [", "line 2: .*expected"),
        (HEAD + "seed: 1\nseed: 2", "line 3: seed is given twice"),
        (HEAD + "seed: !!python/name:os.getcwd", "line 2: seed: .*integer"),
        (HEAD + "network: {hiden: 8}", "network.hiden: unknown key"),
        (HEAD + "network: {hidden: 0}", "network.hidden: .* greater than 0"),
        (HEAD + "network: {hidden: 9}", "network.hidden: .* multiple of 2"),
        (HEAD + "missions: {waypoints: [9, 5]}", "missions.waypoints: .* low end must come first"),
        (HEAD + "ppo: {clip: .nan}", "ppo.clip"),
        (HEAD + "ppo: 3", "ppo: "),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, cause):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(TrainingError, match=f"bad.yaml: .*{cause}"):
        load_config(str(tmp_path / "bad.yaml"))


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(TrainingError, match="default, paper, quick"):
        load_config("fast")


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(TrainingError, match="taken: not a writable folder"):
        TrainingRun(load_config("quick"), tmp_path / "taken")
