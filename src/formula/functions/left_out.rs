//! Well-known functions that are no elementwise work, so that none is taken for a misspelling.

use super::super::call::is_among;

const KINDS: [(&str, &str); 6] = [
    (
        "sorting, medians or quantiles",
        "argpartition|argsort|intersect1d|kthvalue|lexsort|median|mode|nanmedian|nanpercentile|\
         nanquantile|partition|percentile|quantile|setdiff1d|sort|sorted|topk|union1d|unique|\
         unique_counts|unique_values",
    ),
    (
        "matrix products or linear algebra",
        "addmm|bmm|cholesky|corrcoef|cov|det|eig|eigh|eigvals|eigvalsh|einsum|inv|kron|linear|lstsq|\
         matrix_norm|matrix_power|matrix_rank|mm|pinv|polyfit|qr|solve|svd|tensordot",
    ),
    (
        "convolutions; a sum of slices of `pad(…)` makes a small one",
        "conv1d|conv2d|conv3d|convolve|convolve2d|correlate|correlate2d|gaussian_filter|median_filter|\
         uniform_filter",
    ),
    (
        "Fourier transforms",
        "fft|fft2|fftfreq|fftn|fftshift|ifft|ifft2|ifftn|irfft|irfft2|rfft|rfft2",
    ),
    (
        "random numbers in formulas; make them first, and give them as an input",
        "default_rng|normal|rand|rand_like|randint|randn|randn_like|random|uniform",
    ),
    (
        "functions that change an array in place; `where` gives a changed copy",
        "at|copyto|fill|fill_diagonal|place|put|put_along_axis|putmask|scatter",
    ),
];

/// The kind of function that `name` is, if that kind is left out.
pub(super) fn kind_of(name: &str) -> Option<&'static str> {
    KINDS.iter().find(|(_, names)| is_among(name, names)).map(|&(kind, _)| kind)
}
