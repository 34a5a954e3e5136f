"""The frozen values that pass between layers. Standard library only."""
