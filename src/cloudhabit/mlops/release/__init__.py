"""From a bundle to the champion: the gate, its summary, and retraining in CI."""
