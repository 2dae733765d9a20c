//! SYCL-style elementwise kernels over ndarray.
