/* --dump: tensors as .npy files. */
#pragma once

#include "run/buffers.h"

enum dump_side { DUMP_INPUTS, DUMP_OUTPUTS };

/* Writes FOLDER/NAME.npy for each, at its own shape. A tensor that is both an input and an output
 * has that name as an output, and NAME.before.npy as an input. */
bool dump_tensors(const struct buffers *buffers, enum dump_side side, const char *folder,
                  struct error *err);
