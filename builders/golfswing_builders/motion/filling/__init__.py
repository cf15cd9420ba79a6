"""Mending markers: spikes, swapped labels and gaps."""
