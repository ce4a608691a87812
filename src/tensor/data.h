/* Input data as a function of (seed, tensor name, logical index): any part, in any order. */
#pragma once

#include "base/error.h"
#include "tensor/tensor.h"

struct data_reader;

/* Returns NULL on failure. */
struct data_reader *data_open(const struct tensor *tensor, uint64_t seed, struct error *err);
/* Elements [start, start + count) in the tensor's dtype. Thread-safe. */
void data_read(const struct data_reader *reader, uint64_t start, size_t count, void *elements);
void data_close(struct data_reader *reader);
