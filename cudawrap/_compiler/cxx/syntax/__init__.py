"""Reads C++ as far as its declarations, with no macro expanded and no condition evaluated."""
