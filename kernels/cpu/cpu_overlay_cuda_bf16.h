#pragma once

#include "cpu_host_pass_begin.h"
#include_next <cuda_bf16.h>

#include "cpu_host_pass_end.h"
#include "cpu_narrow.h"

CPU_NARROW(bfloat16, __nv_bfloat16, __nv_bfloat162)
