"""The only reader of the configuration file and the environment."""

from lookout.config.environment import Located, locate, stamp
from lookout.config.loading import load, watch_from

__all__ = ["Located", "load", "locate", "stamp", "watch_from"]
