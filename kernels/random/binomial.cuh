// The binomial sampler of the native stream and of `classic`: inversion for small means, and
// Hörmann's transformed rejection (BTRS) for the others.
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
    return fn::fma(fn::fma(Real(1.0 / 1260), square, Real(-1.0 / 360)), square, Real(1.0 / 12)) *
           inverse;
}

namespace sample {

// About twice the most that rough_lead is off: 0.0033 from the series, and 0.002 from logarithms
// that are good to 1e-6 and get factors that add up to 2 * 1024.
constexpr f32 ROUGH_ERROR = 0.01f;

template <class Real>
struct Binomial {
    Real n, q; // q <= 1/2

    template <class Draws>
    INLINE Real draw(Draws &draws, int lane) const {
        bool small = n * q < 10;
        Real s = fn::sqrt(n * q * (1 - q)), b = fn::fma(Real(2.53), s, Real(1.15));
        for (u32 slot = 0; slot < SLOTS; slot++) {
            auto words = bits_as<Pack<Unsigned<sizeof(Real)>, 2>>(draws.block(lane, slot));
            Real u = open_fraction(words[0]), v = open_fraction(words[1]), k;
            if (small ? invert(u, k) : accept(u, v, s, b, k))
                return k;
        }
        return fn::floor(n * q);
    }

  private:
    // Fails when rounding has left u above the whole sum.
    INLINE bool invert(Real u, Real &k) const {
        Real odds = q / (1 - q), mass = fn::exp(n * fn::log1p(-q)), last = fn::fmin(n, Real(64));
        // Multiplying both sides by k spares a division a step. The factor stays within range
        // because it is taken out again every few steps.
        Real factor = 1;
        for (k = 0; u > mass;) {
            if (k >= last)
                return false;
            u -= mass;
            mass *= (n - k) * odds;
            k += 1;
            u *= k;
            factor *= k;
            if (factor > Real(0x1p60)) {
                u /= factor;
                mass /= factor;
                factor = 1;
            }
        }
        return true;
    }

    INLINE bool accept(Real u, Real v, Real s, Real b, Real &k) const {
        Real a = fn::fma(Real(0.01), q, fn::fma(Real(0.0248), b, Real(-0.0873)));
        Real x = u - Real(0.5), h = Real(0.5) - fn::abs(x);
        k = fn::floor(fn::fma(2 * a / h + b, x, fn::fma(n, q, Real(0.5))));
        if (!(k >= 0 && k <= n))
            return false;
        if (h >= Real(0.07) && v <= Real(0.92) - Real(4.2) / b)
            return true;
        if constexpr (same<Real, f32>) {
            f32 lead = rough_lead(v, s, a, b, h, k);
            if (fn::abs(lead) > ROUGH_ERROR)
                return lead > 0;
        }
        return fn::log(v * (Real(2.83) + Real(5.1) / b) * s / (a / (h * h) + b)) <=
               log_mass_ratio(k);
    }

    // How far the last test passes by, in bits, from the fast units and one term of Stirling's
    // series. That settles nearly every attempt, at a fifth of the cost.
    INLINE f32 rough_lead(f32 v, f32 s, f32 a, f32 b, f32 h, f32 k) const {
        using approximate::log2, approximate::reciprocal;
        f32 m = floorf((n + 1) * q), over_m = reciprocal(m + 1), over_k = reciprocal(k + 1);
        f32 over_rest_m = reciprocal(n - m + 1), over_rest_k = reciprocal(n - k + 1);
        f32 drawn = v * fmaf(2.83f, b, 5.1f) * s * h * h * reciprocal(b * fmaf(b, h * h, a));
        return (k + 0.5f) * log2((m + 1) * over_k) +
               (n - k + 0.5f) * log2((n - m + 1) * over_rest_k) +
               (k - m) * log2(q * (n - m + 1) * over_m * reciprocal(1 - q)) +
               (over_m + over_rest_m - over_k - over_rest_k) * (1.442695f / 12) - log2(drawn);
    }

    // ln(P(k) / P(mode)), arranged so that every logarithm of a ratio near 1 keeps its digits.
    INLINE Real log_mass_ratio(Real k) const {
        Real m = fn::floor((n + 1) * q), past = k - m;
        return (k + Real(0.5)) * fn::log1p(-past / (k + 1)) +
               (n - k + Real(0.5)) * fn::log1p(past / (n - k + 1)) +
               past * fn::log(q * (n - m + 1) / ((1 - q) * (m + 1))) + stirling_error(m) +
               stirling_error(n - m) - stirling_error(k) - stirling_error(n - k);
    }
};

template <class D, class Draws>
INLINE f64 one_binomial(Draws &draws, int lane, f64 n, f64 p) {
    constexpr f64 most_for_f32 = 1024; // Beyond it, f32 would blur the acceptance test.
    if (n != n || p != p)
        return n + p;
    if (n <= 0 || p <= 0)
        return 0;
    if (p >= 1 || n > 0x1.fffffffffffffp1023)
        return n;
    f64 q = fmin(p, 1 - p);
    f64 k = !same<D, f64> && n <= most_for_f32 ? Binomial<f32>{f32(n), f32(q)}.draw(draws, lane)
                                               : Binomial<f64>{n, q}.draw(draws, lane);
    return p <= 0.5 ? k : n - k;
}

template <class D, int N, class Draws, class Count, class Probability>
INLINE void binomial(Pack<D, N> &out, Draws &draws, const Pack<Count, N> &count,
                     const Pack<Probability, N> &prob) {
    FOR_EACH (k, N)
        out[k] = convert<D>(
            one_binomial<D>(draws, k, floor(convert<f64>(count[k])), convert<f64>(prob[k])));
}

} // namespace sample
