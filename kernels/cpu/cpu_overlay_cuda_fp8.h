#pragma once

#include "cpu_host_pass_begin.h"
#include_next <cuda_fp8.h>

#include "cpu_host_pass_end.h"
