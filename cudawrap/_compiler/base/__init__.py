"""What all of the pipeline shares: sources, options and small helpers."""
