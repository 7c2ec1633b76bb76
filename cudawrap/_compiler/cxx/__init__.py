"""From CUDA C++ to PTX."""
