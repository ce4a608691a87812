names = [
  'kernels',
  'memory',
  'nvrtc',
]
