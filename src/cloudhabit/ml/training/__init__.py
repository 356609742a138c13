"""The training loop, teachers and students, and what a training run leaves."""
