"""Makes C++ that was written for nvcc fit for NVRTC."""
