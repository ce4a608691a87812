sources += files(
  'channel.c',
  'choice.c',
  'interrupt.c',
  'pair.c',
  'process.c',
  'request.c',
  'session.c',
  'side.c',
  'supervisor.c',
  'worker.c',
)
