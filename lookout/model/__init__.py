"""The frozen values that pass between layers. Standard library only.

The names below are the ones that detectors use. Import the rest from their own modules.
"""

from lookout.model.detection import Comparison, Edit, Verdict
from lookout.model.page import Block, Page

__all__ = ["Block", "Comparison", "Edit", "Page", "Verdict"]
