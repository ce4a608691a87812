/* Ratios of factorials and binomial chances, accurate for any count. */
#pragma once

/* ln x! - (x + 1/2) ln(x + 1) + (x + 1) - ln(2π) / 2, for whole x. */
double stirling_error(double x);

/* ln(P(K = k) / P(K = m)) for a binomial K of n trials of chance p. */
double binomial_log_ratio(double n, double p, double k, double m);

/* P(K <= k), for 0 < p < 1. Raises `*error` to a bound on its own error. */
double binomial_cdf(double n, double p, double k, double *error);
