#include "check/random/factorial.h"

#include <math.h>
#include <stdbool.h>

static const double half_log_two_pi = 0.918938533204672742;
/* Above this variance, a sum of the chances takes too many terms. */
static const double summed_variance = 1000;

double stirling_error(double x) {
    static const double factorials[] = {1, 1, 2, 6, 24, 120, 720, 5040, 40320, 362880};
    if (x >= 0 && x < 10)
        return log(factorials[(int)x]) - (x + 0.5) * log(x + 1) + (x + 1) - half_log_two_pi;
    const double inverse = 1 / (x + 1), square = inverse * inverse;
    const double rest =
        1.0 / 1260 - square * (1.0 / 1680 - square * (1.0 / 1188 - square * (691.0 / 360360)));
    return inverse * (1.0 / 12 - square * (1.0 / 360 - square * rest));
}

/* ln(a! / b!), less (a - b)(ln(a + 1) - 1), which the caller can cancel. */
static double log_factorial_ratio_rest(double a, double b) {
    return (b + 0.5) * log1p((a - b) / (b + 1)) + stirling_error(a) - stirling_error(b);
}

double binomial_log_ratio(double n, double p, double k, double m) {
    return (k - m) * log((n - k + 1) * p / ((k + 1) * (1 - p))) - log_factorial_ratio_rest(k, m) -
           log_factorial_ratio_rest(n - k, n - m);
}

/* The normal law with its term for skew, within Uspensky's bound. */
static double approximate_cdf(double n, double p, double k, double *error) {
    const double variance = n * p * (1 - p), z = (k + 0.5 - n * p) / sqrt(variance);
    const double density = exp(-z * z / 2 - half_log_two_pi);
    *error = fmax(*error, 0.32 / variance);
    return erfc(-z * M_SQRT1_2) / 2 + density * (1 - 2 * p) * (1 - z * z) / (6 * sqrt(variance));
}

/* The chances from k outward, away from the mean, where they only fall. */
static double tail_from(double n, double p, double k, bool upward) {
    const double odds = p / (1 - p);
    double term = exp(n * log1p(-p) + binomial_log_ratio(n, p, k, 0)), sum = 0;
    while (term > 1e-10) {
        sum += term;
        term *= upward ? (n - k) * odds / (k + 1) : k / (odds * (n - k + 1));
        k += upward ? 1 : -1;
    }
    return sum;
}

double binomial_cdf(double n, double p, double k, double *error) {
    if (k < 0 || k >= n)
        return k >= 0;
    if (p > 0.5)
        return 1 - binomial_cdf(n, 1 - p, n - k - 1, error);
    if (n * p * (1 - p) > summed_variance)
        return approximate_cdf(n, p, k, error);
    *error = fmax(*error, 1e-8);
    return k < n * p ? tail_from(n, p, k, false) : 1 - tail_from(n, p, k + 1, true);
}
