"""Trains a small model on the trajectories that DISTILL writes. `python -m clewdb.distill --help` lists the options."""
