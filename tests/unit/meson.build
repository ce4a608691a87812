# Each folder lists its test programs in `names`.
foreach area : ['base', 'tensor', 'expr', 'config', 'plan', 'device', 'check', 'random', 'report',
                'run', 'user']
  names = []
  subdir(area)
  foreach name : names
    program = executable('test_@0@_@1@'.format(area, name), area / 'test_@0@.c'.format(name),
                         dependencies: [core, cmocka])
    # TAP is for count_tests.py alone: Meson would take cmocka's "not ok # SKIP" for a failure.
    test(name, program, suite: area, timeout: 600,
         env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP', 'GPUELEM_CACHE_DIR': meson.project_build_root() / 'cache'},
         workdir: meson.project_source_root())
  endforeach
endforeach
