names = [
  'kernels',
  'memory',
]
