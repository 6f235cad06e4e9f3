"""Readers for the corpora that we train and measure on."""
