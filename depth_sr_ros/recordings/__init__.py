"""Bags, image files, and KITTI and TUM folders."""
