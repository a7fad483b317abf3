"""The planner's typed keywords are the fields of `Options`, and it refuses any other."""

from typing import get_type_hints

import pytest

from mfrl_planner import Options, Planner, State, plan
from mfrl_planner.errors import OptionError
from mfrl_planner.planning.options import PlanKeywords, ReplanKeywords, StopKeywords


@pytest.mark.parametrize(
    ("keywords", "left_out"),
    [(PlanKeywords, ()), (StopKeywords, ("start",)), (ReplanKeywords, ("start", "soc"))],
)
def test_the_keywords_have_the_names_and_types_of_the_options(keywords, left_out):
    fields = {name: kind for name, kind in get_type_hints(Options).items() if name not in left_out}
    assert get_type_hints(keywords) == fields
    assert not keywords.__required_keys__


def test_an_unknown_keyword_is_refused_by_name():
    with pytest.raises(OptionError, match="wind is not an option"):
        plan([[0, 0, 9], [9, 0, 9]], "reference", wind=(1, 0))
    with pytest.raises(OptionError, match="wind is not an option"):
        Planner("reference").stop(State((0, 0, 9), (1, 0, 0)), wind=(1, 0))
