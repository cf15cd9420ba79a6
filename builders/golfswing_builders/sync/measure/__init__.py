"""Measuring the labels against the pictures. Nothing here gives a verdict or words a message."""
