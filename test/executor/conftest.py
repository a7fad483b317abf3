import pytest

from support.flights import Rig


@pytest.fixture
def rig(planners):
    return Rig(planners["reference"])


@pytest.fixture(params=["status", "plain", "plain, no current"])
def new_rig(request, planners):
    """For x500, with each amount of knowledge that the executor may have."""

    def made(**keywords):
        rig = Rig(planners["x500"], 0.08, plain=request.param != "status", **keywords)
        if request.param == "plain, no current":
            rig.current_sensor = False
            rig.restart()
            rig.run(2)
        return rig

    return made
