sources += files(
  'block.c',
  'block_cast.c',
  'block_float.c',
  'block_leaf.c',
  'element.c',
  'element_float.c',
  'element_integer.c',
  'float_math.c',
  'formula_check.c',
  'integer_math.c',
  'spelling.c',
)
