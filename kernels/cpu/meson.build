embedded += files(
  'cpu_full.h',
  'cpu_intrinsics.h',
  'cpu_keywords.h',
  'cpu_lean.h',
  'cpu_math.h',
  'cpu_overlay_curand_kernel.h',
  'cpu_threads.h',
  'cpu_vectors.h',
  'cpu_warp.h',
)
