"""Trains a small model on the trajectories that DISTILL writes. `python -m clewdb.distill --help` lists the options."""


class TrainingError(Exception):
    """Training cannot start. The message says why, and what to do."""
