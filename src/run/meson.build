sources += files(
  'bench.c',
  'buffers.c',
  'channel.c',
  'choice.c',
  'chunks.c',
  'contents.c',
  'difference.c',
  'dump.c',
  'frames.c',
  'interrupt.c',
  'locate.c',
  'process.c',
  'repeat.c',
  'request.c',
  'sampling.c',
  'session.c',
  'supervisor.c',
  'trial.c',
  'verify.c',
  'worker.c',
)

subdir('sweep')
