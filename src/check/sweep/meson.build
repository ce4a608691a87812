sources += files(
  'character.c',
  'config.c',
  'layout.c',
  'orders.c',
  'overlap.c',
  'placements.c',
  'sizes.c',
  'special.c',
  'variants.c',
)
