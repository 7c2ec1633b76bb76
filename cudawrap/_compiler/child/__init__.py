"""The child process, in which NVIDIA's compilers run and may crash."""
