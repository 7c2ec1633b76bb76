"""Rewrites PTX so that its kernels check their own accesses, and can be stopped."""
