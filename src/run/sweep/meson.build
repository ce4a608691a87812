sources += files(
  'orders.c',
  'probe.c',
  'requirement.c',
  'serve.c',
  'shrink.c',
  'sweep.c',
  'two_calls.c',
)
