# Stand-ins for NVIDIA's libraries, which tests/e2e/test_device_faults.py puts on the loader's path.
shared_library('cuda', 'driver.c', 'driver_defaults.c', soversion: 1, include_directories: headers,
               c_args: toolkit_flags, override_options: ['b_sanitize=none'])
shared_library('nvidia-ml', 'nvml.c', soversion: 1, c_args: '-Wno-missing-prototypes',
               override_options: ['b_sanitize=none'])
