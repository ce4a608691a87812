// CUDA's vector types, for where the toolkit's header is absent or too slow to read.
#pragma once

#define CPU_VECTORS(name, Lane)                                                                    \
    struct name##1 {                                                                               \
        Lane x;                                                                                    \
    };                                                                                             \
    struct __align__(2 * sizeof(Lane)) name##2 {                                                   \
        Lane x, y;                                                                                 \
    };                                                                                             \
    struct name##3 {                                                                               \
        Lane x, y, z;                                                                              \
    };                                                                                             \
    struct __align__(sizeof(Lane) < 4 ? 4 * sizeof(Lane) : 16) name##4 {                           \
        Lane x, y, z, w;                                                                           \
    };                                                                                             \
    inline name##1 make_##name##1(Lane x) {                                                        \
        return {x};                                                                                \
    }                                                                                              \
    inline name##2 make_##name##2(Lane x, Lane y) {                                                \
        return {x, y};                                                                             \
    }                                                                                              \
    inline name##3 make_##name##3(Lane x, Lane y, Lane z) {                                        \
        return {x, y, z};                                                                          \
    }                                                                                              \
    inline name##4 make_##name##4(Lane x, Lane y, Lane z, Lane w) {                                \
        return {x, y, z, w};                                                                       \
    }

CPU_VECTORS(char, signed char)
CPU_VECTORS(uchar, unsigned char)
CPU_VECTORS(short, short)
CPU_VECTORS(ushort, unsigned short)
CPU_VECTORS(int, int)
CPU_VECTORS(uint, unsigned)
CPU_VECTORS(long, long)
CPU_VECTORS(ulong, unsigned long)
CPU_VECTORS(longlong, long long)
CPU_VECTORS(ulonglong, unsigned long long)
CPU_VECTORS(float, float)
CPU_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
    constexpr operator uint3() const {
        return {x, y, z};
    }
};
