"""The types of kernels and functions, from whichever source tells most about them."""
