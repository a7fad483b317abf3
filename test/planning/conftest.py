import pytest

from mfrl_planner.planning.options import METHODS
from support.recheck import faults_of


@pytest.fixture(params=METHODS)
def method(request):
    return request.param


@pytest.fixture
def planned(planners):
    """Plan a mission, and recheck the plan."""

    def plan(mission, preset="reference", **options):
        result = planners[preset].plan(mission, **options)
        assert faults_of(result, planners[preset].vehicle) == []
        return result

    return plan
