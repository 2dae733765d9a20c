"""One module for each file of `kernels/src/math/coefficients`."""
