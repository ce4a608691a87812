/* The worker's half of the sweep: runs one variant in its mode. */
#pragma once

#include "device/device.h"
#include "result/result.h"
#include "sweep/variant.h"

/* `result` starts as {0}. After a FAULT_CRASH the worker must be replaced. */
void sweep_run_variant(struct device *device, const struct bench_case *c,
                       const struct variant *variant, struct result *result);

/* The modes that take more than one call of a kernel. */
void sweep_try_two_calls(struct device *device, const struct bench_case *c, struct result *result);
void sweep_try_orders(struct device *device, const struct bench_case *c, struct result *result);
void sweep_try_batches(struct device *device, const struct bench_case *c, struct result *result);
/* The dimension that counts a case's rows, where no row depends on another or on its own place;
 * else -1. */
int batch_dimension(const struct bench_case *c);

/* Fails a result that has passed so far, and frees `detail`. */
void sweep_fail(struct result *result, enum fault_kind kind, const char *tensor, char *detail);
