"""The one energy model behind every forecast: physics, the surrogate and the logged flights."""
