//! The standard normal distribution, in portable arithmetic.

/// The value below which a share `p` of the distribution lies, by Acklam's approximation (relative error 1.2e-9).
pub(crate) fn quantile(p: f64) -> f64 {
    const CENTRE_NUMERATOR: [f64; 6] = [
        -39.69683028665376,
        220.9460984245205,
        -275.9285104469687,
        138.357751867269,
        -30.66479806614716,
        2.506628277459239,
    ];
    const CENTRE_DENOMINATOR: [f64; 6] =
        [-54.47609879822406, 161.5858368580409, -155.6989798598866, 66.80131188771972, -13.28068155288572, 1.0];
    const TAIL_NUMERATOR: [f64; 6] = [
        -0.007784894002430293,
        -0.3223964580411365,
        -2.400758277161838,
        -2.549732539343734,
        4.374664141464968,
        2.938163982698783,
    ];
    const TAIL_DENOMINATOR: [f64; 5] =
        [0.007784695709041462, 0.3224671290700398, 2.445134137142996, 3.754408661907416, 1.0];
    const TAIL: f64 = 0.02425;

    let polynomial = |coefficients: &[f64], x: f64| coefficients.iter().fold(0.0, |sum, c| sum * x + c);
    let centred = p - 0.5;
    if centred.abs() <= 0.5 - TAIL {
        let square = centred * centred;
        return centred * polynomial(&CENTRE_NUMERATOR, square) / polynomial(&CENTRE_DENOMINATOR, square);
    }
    let depth = (-2.0 * libm::log(p.min(1.0 - p))).sqrt();
    (polynomial(&TAIL_NUMERATOR, depth) / polynomial(&TAIL_DENOMINATOR, depth)).copysign(centred)
}

/// The cumulative distribution function: the share of the distribution that lies below `z`.
pub(crate) fn cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z / std::f64::consts::SQRT_2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quantile_inverts_the_error_function() {
        for p in [1e-12, 1e-4, 0.02, 0.03, 0.3, 0.5, 0.9, 0.99, 0.9999] {
            assert!((cdf(quantile(p)) / p - 1.0).abs() < 1e-7, "{p}");
        }
    }
}
