// cpu_intrinsics.h has these functions already.
