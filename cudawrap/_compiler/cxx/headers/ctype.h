// Device code has none of its functions.
