/* One type for every scalar that a user can write: any double, i64 or u64, exactly. */
#pragma once

#include <float.h>
#include <stdbool.h>

typedef long double number;
_Static_assert(LDBL_MANT_DIG >= 64, "a number must hold every 64-bit integer");

struct number_text {
    char text[40];
};

/* Whole, and within [-2^63, 2^64]. */
bool number_is_integer(number value);
/* The shortest text that reads back the same: "0.1", "-0.0", "18446744073709551615", "nan". */
struct number_text number_format(number value);
