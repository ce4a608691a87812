#include "base/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

bool number_is_integer(number value) {
    return value >= -0x1p63L && value <= 0x1p64L && value == truncl(value);
}

struct number_text number_format(number value) {
    if (isnan(value))
        return (struct number_text){"nan"};
    if (value == 0 && signbit(value))
        return (struct number_text){"-0.0"};

    struct number_text out;
    if (number_is_integer(value)) {
        snprintf(out.text, sizeof out.text, "%.0Lf", value);
        return out;
    }
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, (double)value);
        if (strtod(out.text, NULL) == (double)value)
            break;
    }
    return out;
}
