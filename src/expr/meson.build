sources += files(
  'arithmetic.c',
  'compile.c',
  'functions.c',
  'fusion.c',
  'graph.c',
  'lexer.c',
  'names.c',
  'parser.c',
  'program.c',
  'scalar.c',
  'typing.c',
)
