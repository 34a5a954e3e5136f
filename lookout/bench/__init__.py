"""Scores detectors on labelled histories. This file imports nothing, so that the gate's cache stays cheap."""
