names = [
  'kernels',
  'memory',
  'nvrtc',
  'user',
]

if has_cuda
  subdir('fakes')
endif
