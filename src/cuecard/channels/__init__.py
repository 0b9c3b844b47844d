"""Ways for callers to reach an agent."""
