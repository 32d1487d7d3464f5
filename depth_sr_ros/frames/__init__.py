"""Frames plus calibration in, enhanced depth out. Nodes and bags share this code, so they give the same pixels."""
