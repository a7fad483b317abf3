"""The executor's states, and every transition between them."""

from enum import Enum, auto


class Phase(Enum):
    """The names are those of action/FlyMission.action."""

    IDLE = auto()  # on the ground, or flown by someone else
    TAKING_OFF = auto()  # arming, and waiting for the lift-off
    ENGAGING = auto()  # in the air, and waiting for the autopilot to follow setpoints
    FLYING = auto()
    PAUSED = auto()
    STOPPING = auto()
    HOLDING = auto()
    RETURNING = auto()
    LANDING = auto()
    DISCONNECTED = auto()  # the autopilot is silent


class Trigger(Enum):
    """What causes a transition."""

    TAKE_OFF = auto()
    ENGAGE = auto()
    START = auto()
    PAUSE = auto()
    STOP = auto()
    ARRIVE = auto()
    RECOVER = auto()
    RETURN = auto()
    LAND = auto()
    TOUCH_DOWN = auto()
    HAND_OVER = auto()
    LOSE_LINK = auto()


# The phases in which the autopilot follows the reference trajectory.
TRACKING = frozenset({Phase.FLYING, Phase.PAUSED, Phase.STOPPING, Phase.HOLDING, Phase.RETURNING})
_STARTING = frozenset({Phase.TAKING_OFF, Phase.ENGAGING})
_INTERRUPTIBLE = TRACKING - {Phase.RETURNING}
_IN_CONTROL = TRACKING | _STARTING | {Phase.LANDING}

# For each trigger, the phases that accept it and the phase that it leads to.
TRANSITIONS: dict[Trigger, tuple[frozenset[Phase], Phase]] = {
    Trigger.TAKE_OFF: (frozenset({Phase.IDLE}), Phase.TAKING_OFF),
    Trigger.ENGAGE: (frozenset({Phase.IDLE}), Phase.ENGAGING),
    Trigger.START: (_STARTING | _INTERRUPTIBLE, Phase.FLYING),
    Trigger.PAUSE: (frozenset({Phase.FLYING}), Phase.PAUSED),
    Trigger.STOP: (_INTERRUPTIBLE, Phase.STOPPING),
    Trigger.ARRIVE: (frozenset({Phase.FLYING, Phase.STOPPING}), Phase.HOLDING),
    Trigger.RECOVER: (frozenset({Phase.ENGAGING, Phase.DISCONNECTED}), Phase.STOPPING),
    Trigger.RETURN: (_INTERRUPTIBLE, Phase.RETURNING),
    Trigger.LAND: (_IN_CONTROL | {Phase.IDLE}, Phase.LANDING),
    Trigger.TOUCH_DOWN: (frozenset({Phase.LANDING}), Phase.IDLE),
    Trigger.HAND_OVER: (_IN_CONTROL | {Phase.DISCONNECTED}, Phase.IDLE),
    Trigger.LOSE_LINK: (_IN_CONTROL, Phase.DISCONNECTED),
}


class StateMachine:
    """The only place where the phase changes."""

    def __init__(self) -> None:
        self._phase = Phase.IDLE

    @property
    def phase(self) -> Phase:
        """The present state."""
        return self._phase

    def accepts(self, trigger: Trigger) -> bool:
        """Whether the table has a transition for this trigger from the present phase."""
        return self._phase in TRANSITIONS[trigger][0]

    def fire(self, trigger: Trigger) -> None:
        """Make a transition. Raises `RuntimeError` for one that is not in the table."""
        if not self.accepts(trigger):
            raise RuntimeError(f"{trigger.name} is not a transition from {self._phase.name}")
        self._phase = TRANSITIONS[trigger][1]
