foreach name, runs : {'config': 20000, 'expr': 30000, 'npy': 100000, 'report': 5000}
  mutator = name in ['config', 'report'] ? ['json_mutator.c'] : []
  fuzzer = executable('fuzz_' + name, name + '.c', mutator, dependencies: core,
                      link_args: '-fsanitize=fuzzer')
  test(name, find_program('run.sh'), args: [fuzzer, '-seed=1', '-runs=@0@'.format(runs)],
       suite: 'fuzz', timeout: 600)
endforeach
