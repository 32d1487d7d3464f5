"""Degradations, metrics, peers and benchmark cases."""
