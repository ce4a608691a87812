sources += files(
  'clock.c',
  'embedded.c',
  'encoding.c',
  'error.c',
  'file.c',
  'json_number.c',
  'json_read.c',
  'json_write.c',
  'memory.c',
  'number.c',
  'suggest.c',
  'text.c',
)
