"""Learning from logs how the autopilot flies a mission: its firmware, parameters and habits."""
