"""What the compilers made of a kernel: its PTX, its machine code and its resources."""
