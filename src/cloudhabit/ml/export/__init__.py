"""From a training run to a bundle, and running a bundle on a GPU."""
