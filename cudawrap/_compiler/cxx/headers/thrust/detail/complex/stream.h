// Thrust's complex.h includes this even where there are no streams.
