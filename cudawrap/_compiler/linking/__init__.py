"""From the compiled parts of a module to its cubin."""
