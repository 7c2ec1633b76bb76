"""Timing a launch, and choosing the fastest of many."""
