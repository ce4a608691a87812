sources += files(
  'user.c',
  'user_arguments.c',
  'user_scope.c',
)
