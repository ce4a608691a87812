#pragma once

#include "cpu_host_pass_begin.h"
#include_next <cuda_fp16.h>

#include "cpu_host_pass_end.h"
#include "cpu_narrow.h"

CPU_NARROW(half, __half, __half2)
