// cpu_threads.h has these variables already.
