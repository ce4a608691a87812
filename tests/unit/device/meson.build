names = [
  'kernels',
  'memory',
  'nvrtc',
  'user',
]
