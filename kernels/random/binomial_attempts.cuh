// One attempt at a binomial draw. This is the native stream's frozen definition, in the terms of
// docs/random-streams.md.
//
// N = floor(count) and p = prob, in f64. A NaN in either gives NaN; else N <= 0 or p <= 0 gives 0;
// else p >= 1 or an infinite N gives N. Otherwise q = min(p, 1 - p), k is drawn as below, and the
// result is k if p <= 1/2, else N - k. The working type is f32 when N <= 1024 and D is not f64,
// else f64; q is rounded to it. Attempt `slot` takes u and v from block(i, slot): open32 of its
// first two words, or open64 of its halves. If all 256 attempts fail, k = floor(N * q).
//
// For N * q < 10, by inversion: k is the least integer with u <= P(K <= k). The attempt fails if no
// k up to min(N, 64) is. Otherwise by Hörmann's transformed rejection (BTRS):
//
//     s = sqrt((N * q) * (1 - q))    b = fma(2.53, s, 1.15)    x = u - 1/2    h = 1/2 - |x|
//     a = fma(0.01, q, fma(0.0248, b, -0.0873))                m = floor((N + 1) * q)
//     k = floor(fma((2a) / h + b, x, fma(N, q, 1/2)))
//
// That k fails outside [0, N]. It is accepted if h >= 0.07 and v <= 0.92 - 4.2 / b, or else if
// ln(v * (2.83 + 5.1 / b) * s / (a / h^2 + b)) <= ln(P(K = k) / P(K = m)).
//
// Where a product meets a sum, fn::multiply or fn::subtract keeps nvcc from fusing the two, which
// would change rare draws in an exported kernel.
#pragma once

#include "distributions.cuh"

// ln(k!) less Stirling's formula for it.
template <class Real>
INLINE Real stirling_error(Real k) {
    static constexpr f64 first_ten[] = {
        0.0810614667953272,  0.0413406959554092, 0.0276779256849983, 0.02079067210376509,
        0.0166446911898211,  0.0138761288230707, 0.0118967099458917, 0.0104112652619720,
        0.00925546218271273, 0.00833056343336287};
    if (k < 10)
        return Real(first_ten[k > 0 ? int(k) : 0]);
    Real inverse = 1 / (k + 1), square = inverse * inverse;
    Real series =
        fn::fma(fn::fma(Real(1.0 / 1260), square, Real(-1.0 / 360)), square, Real(1.0 / 12));
    return fn::multiply(series, inverse);
}

namespace sample {

template <class Real>
struct Binomial {
    Real n, q; // q <= 1/2

    INLINE bool is_small() const {
        return n * q < 10;
    }

    // Fails when rounding has left u above the whole sum.
    INLINE bool invert(Real u, Real &k) const {
        // Multiplying both sides by k / 8 spares a division a step, and stays within range.
        Real odds = q / (1 - q) / 8, mass = fn::exp(n * fn::log1p(-q)),
             last = fn::fmin(n, Real(64));
        for (k = 0; u > mass && k < last;) {
            u = fn::subtract(u, mass);
            mass *= (n - k) * odds;
            k += 1;
            u *= k / 8;
        }
        return u <= mass;
    }

    INLINE bool accept(Real u, Real v, Real &k) const {
        Real s = fn::sqrt(n * q * (1 - q)), b = fn::fma(Real(2.53), s, Real(1.15));
        Real a = fn::fma(Real(0.01), q, fn::fma(Real(0.0248), b, Real(-0.0873)));
        Real x = u - Real(0.5), h = Real(0.5) - fn::abs(x);
        k = fn::floor(fn::fma(2 * a / h + b, x, fn::fma(n, q, Real(0.5))));
        if (!(k >= 0 && k <= n))
            return false;
        if constexpr (same<Real, f32>) {
            // Twice the margin's error: each logarithm errs by 1e-6, with factors that add up to
            // 2n, and the series by 0.004 / (k + 1)^3 at either end.
            f32 margin = approximate_margin(v, s, a, b, h, k),
                edge = fminf(k, n - k) < 4 ? 0.008f : 0;
            if (fn::abs(margin) > fmaf(n + 50, 4e-6f, edge))
                return margin > 0;
        }
        if (h >= Real(0.07) && v <= Real(0.92) - Real(4.2) / b)
            return true;
        return fn::log(v * (Real(2.83) + Real(5.1) / b) * s / (a / (h * h) + b)) <=
               log_mass_ratio(k);
    }

  private:
    // log2 of the factor by which the last test passes, from approximate instructions and one term
    // of Stirling's series. It settles nearly every attempt, and never contradicts the quick test.
    INLINE f32 approximate_margin(f32 v, f32 s, f32 a, f32 b, f32 h, f32 k) const {
        using approximate::log2, approximate::reciprocal, fn::multiply;
        f32 m = floorf((n + 1) * q), over_m = reciprocal(m + 1), over_k = reciprocal(k + 1);
        f32 over_rest_m = reciprocal(n - m + 1), over_rest_k = reciprocal(n - k + 1);
        f32 drawn = v * fmaf(2.83f, b, 5.1f) * s * h * h * reciprocal(b * fmaf(b, h * h, a));
        return multiply(k + 0.5f, log2((m + 1) * over_k)) +
               multiply(n - k + 0.5f, log2((n - m + 1) * over_rest_k)) +
               multiply(k - m, log2(q * (n - m + 1) * over_m * reciprocal(1 - q))) +
               multiply(over_m + over_rest_m - over_k - over_rest_k, 1.442695f / 12) - log2(drawn);
    }

    // ln(P(k) / P(mode)), arranged so that every logarithm of a ratio near 1 keeps its digits.
    INLINE Real log_mass_ratio(Real k) const {
        Real m = fn::floor((n + 1) * q), past = k - m;
        return fn::multiply(k + Real(0.5), fn::log1p(-past / (k + 1))) +
               fn::multiply(n - k + Real(0.5), fn::log1p(past / (n - k + 1))) +
               fn::multiply(past, fn::log(q * (n - m + 1) / ((1 - q) * (m + 1)))) +
               stirling_error(m) + stirling_error(n - m) - stirling_error(k) -
               stirling_error(n - k);
    }
};

} // namespace sample
