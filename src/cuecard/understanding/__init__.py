"""Words to commands. The cheapest reader that is sure wins."""
