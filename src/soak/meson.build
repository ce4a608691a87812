sources += files(
  'chart.c',
  'judge.c',
  'record.c',
  'record_json.c',
  'session.c',
  'traffic.c',
  'view.c',
)
embedded += files('pass.h', '../../kernels/soak.cu')
