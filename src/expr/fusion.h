/* Products that a compiler can fuse into a sum although something stands between the two. */
#pragma once

#include "expr/program.h"

/* `(c ? a * b : a) + d` may become one multiply-add of `a`, `c ? b : 1` and `d`. Such products get
 * a ULP of slack, which covers their never being rounded. */
void fusion_add_slack(struct node *nodes, int count);
