"""Example data: real panels, downloaded on first use, and simulated ones."""

from .dataset import Dataset as Dataset
from .paper import experiment as experiment
from .reviews import movie_reviews as movie_reviews
from .stories import hanna as hanna
