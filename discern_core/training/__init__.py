"""Rebuilding everything in precomputed/."""
