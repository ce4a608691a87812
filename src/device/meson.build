sources += files(
  'compiler/cache.c',
  'compiler/command.c',
  'compiler/compile.c',
  'compiler/flatten.c',
  'compiler/host.c',
  'compiler/host_generated.c',
  'compiler/sha256.c',
  'compiler/target.c',
  'compiler/tokens.c',
  'compiler/toolkit.c',
  'compiler/translate.c',
  'cpu/access.c',
  'cpu/block.c',
  'cpu/cpu.c',
  'cpu/facts.c',
  'cpu/fiber.c',
  'cpu/grid.c',
  'cpu/job.c',
  'cpu/memory.c',
  'cpu/module.c',
  'cpu/sort.c',
  'device.c',
  'launch.c',
  'library.c',
  'modules.c',
  'per_thread.c',
  'system.c',
  'view.c',
)
embedded += files('cpu/cpu_call.h', 'cuda/inspection.h', '../../kernels/inspect.cu')

subdir('cuda')

configure_file(output: 'toolkit_root.h',
               configuration: {'GPUELEM_TOOLKIT_ROOT': '"@0@"'.format(toolkit_root)})
