# Nothing of NVIDIA's is linked but the static runtime that CUB needs, so the program starts anywhere.
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', '/opt/cuda/bin/nvcc',
                    required: get_option('cuda'))
toolkit_root = ''
has_cuda = false
if not nvcc.found()
  sources += files('absent.c')
  subdir_done()
endif

fs = import('fs')
real_nvcc = run_command('realpath', nvcc.full_path(), check: true).stdout().strip()
toolkit_root = fs.parent(fs.parent(real_nvcc))
toolkit_flags = toolkit_root == '/usr' ? [] : ['-isystem', toolkit_root / 'include']
if not cc.has_header('curand.h', args: toolkit_flags, required: get_option('cuda')) or \
   not cc.has_header('nvrtc.h', args: toolkit_flags, required: get_option('cuda'))
  warning('the CUDA Toolkit in @0@ lacks cuRAND or NVRTC: building without CUDA'.format(toolkit_root))
  sources += files('absent.c')
  subdir_done()
endif

has_cuda = true
dependencies += [
  declare_dependency(compile_args: toolkit_flags, link_args: '-lstdc++'),
  cc.find_library('cudart_static', dirs: [toolkit_root / 'lib64', toolkit_root / 'lib']),
  cc.find_library('rt', required: false),
]
sources += files(
  '../compiler/nvrtc.c',
  'access.c',
  'batch.c',
  'driver.c',
  'facts.c',
  'generators.c',
  'gpu.c',
  'job.c',
  'lane.c',
  'memory.c',
  'nvml.c',
)

# Each architecture comes with its PTX, for GPUs newer than the toolkit.
architecture_flags = []
foreach number : get_option('gpu_architectures')
  architecture_flags += '-gencode=arch=compute_@0@,code=[sm_@0@,compute_@0@]'.format(number)
endforeach
if architecture_flags.length() == 0
  architecture_flags = ['-arch=all-major', '--threads=0']
endif

# nvcc is called directly: Meson's own support would build CUB with -G in a debug build.
ccache = find_program('ccache', required: false)
foreach name : ['sort', 'transform']
  sources += custom_target('CUB ' + name,
    input: '../../../kernels/vendor/@0@.cu'.format(name),
    output: name + '.o',
    depend_files: files('cub.h', '../job.h', '../../tensor/dtype.h', '../../tensor/tensor.h'),
    command: [ccache.found() ? [ccache] : [], nvcc, '-std=c++17', '-O3', '-DNDEBUG',
              architecture_flags, '-Xcompiler=-fPIC', '-I@SOURCE_ROOT@/src',
              '-c', '@INPUT@', '-o', '@OUTPUT@'])
endforeach
