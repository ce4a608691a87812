// CUDA on the CPU with all that nvcc includes unasked: for users' kernels, and for built-in ones
// that need the toolkit's headers.
#pragma once

#include "cpu_keywords.h"

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if __has_include(<cuda_runtime.h>)
#include <cuda_runtime.h>
#else
#include "cpu_vectors.h"
#endif

#include "cpu_intrinsics.h"
#include "cpu_warp.h"
