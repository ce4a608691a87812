sources += files(
  'check.c',
  'checksum.c',
  'prefilter.c',
  'rounding.c',
  'stored.c',
  'tally.c',
  'totals.c',
  'judgement.c',
)

subdir('formula')
subdir('random')
subdir('stages')
