"""The settings of a `MavlinkAutopilot`. They are also parameters of the bridge nodes."""

from pydantic import BaseModel, ConfigDict, Field


class LinkSettings(BaseModel):
    """The addresses, rates and timeouts of the link. They are read once, at the start."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, frozen=True)

    target_system: int = Field(0, description="The autopilot; 0 is the first heard", ge=0, le=255)
    source_system: int = Field(1, description="The bridge's MAVLink system", ge=1, le=255)
    source_component: int = Field(192, description="The bridge's MAVLink component", ge=2, le=255)
    odom_rate_hz: float = Field(50.0, description="Asked of the autopilot", ge=5, le=100)
    battery_id: int = Field(0, description="The autopilot's number for the pack", ge=0, le=255)
    link_timeout_s: float = Field(0.4, description="Silence that loses the link", ge=0.2, le=10)
    watchdog_grace_s: float = Field(
        20.0, description="How long it holds without setpoints before it returns", ge=0, le=600
    )
    watchdog_min_soc: float = Field(
        0.3, description="At or below this charge, it holds for 2 s at most", ge=0, le=1
    )
