sources += files(
  'result.c',
  'stats.c',
)
