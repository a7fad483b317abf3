"""The parameters that ArduPilot 4.7 renamed, most of them with a change of unit."""

# New name -> the name up to 4.6, and the old value for a new value of 1.
RENAMED: dict[str, tuple[str, float]] = {
    "ATC_ANGLE_MAX": ("ANGLE_MAX", 100.0),
    "ATC_ACC_R_MAX": ("ATC_ACCEL_R_MAX", 100.0),
    "ATC_ACC_P_MAX": ("ATC_ACCEL_P_MAX", 100.0),
    "ATC_RATE_WPY_MAX": ("ATC_SLEW_YAW", 100.0),
    # 4.7.0 has the first two names for the jerk limits, and 4.7.1 the next two.
    "PSC_JERK_NE": ("PSC_JERK_XY", 1.0),
    "PSC_JERK_D": ("PSC_JERK_Z", 1.0),
    "PSC_NE_JERK": ("PSC_JERK_XY", 1.0),
    "PSC_D_JERK": ("PSC_JERK_Z", 1.0),
    "PSC_NE_POS_P": ("PSC_POSXY_P", 1.0),
    "PSC_NE_VEL_P": ("PSC_VELXY_P", 1.0),
    "PSC_NE_VEL_I": ("PSC_VELXY_I", 1.0),
    "PSC_NE_VEL_D": ("PSC_VELXY_D", 1.0),
    "PSC_D_POS_P": ("PSC_POSZ_P", 1.0),
    "PSC_D_VEL_P": ("PSC_VELZ_P", 1.0),
    "WP_SPD": ("WPNAV_SPEED", 100.0),
    "WP_SPD_UP": ("WPNAV_SPEED_UP", 100.0),
    "WP_SPD_DN": ("WPNAV_SPEED_DN", 100.0),
    "WP_ACC": ("WPNAV_ACCEL", 100.0),
    "WP_ACC_Z": ("WPNAV_ACCEL_Z", 100.0),
    "WP_JERK": ("WPNAV_JERK", 1.0),
    "WP_RADIUS_M": ("WPNAV_RADIUS", 100.0),
    "WP_ACC_CNR": ("WPNAV_ACCEL_C", 100.0),
    "RTL_ALT_M": ("RTL_ALT", 100.0),
    "RTL_CLIMB_MIN_M": ("RTL_CLIMB_MIN", 100.0),
    "RTL_SPEED_MS": ("RTL_SPEED", 100.0),
    "LAND_SPD_HIGH_MS": ("LAND_SPEED_HIGH", 100.0),
    "LAND_SPD_MS": ("LAND_SPEED", 100.0),
    "LAND_ALT_LOW_M": ("LAND_ALT_LOW", 100.0),
}
