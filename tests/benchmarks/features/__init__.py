"""A scenario for each feature, as a function of its size. Every one can go through every command."""

from . import clusters, fleet, rollouts, scaling, work
from .parts import FEATURES
