// Calls a user's host function, and turns each way in which it can decline into a message. It comes
// before the user's file, whose macros therefore cannot reach it.
#pragma once

#include "launcher_call.h"
#include "user_signature.cuh"

#include <cuda_runtime.h>
#include <exception>
#include <setjmp.h>
#include <stdio.h>
#include <type_traits>
#include <utility>

namespace gpuelem {

static launcher_call *active_call;
static thread_local bool is_outside_call = true;
static jmp_buf call_start;

// Ends the call from any depth. The C library declares that exit and assert never throw.
template <class... Values>
[[noreturn]] void leave_call(launcher_status status, const char *format, Values... values) {
    snprintf(active_call->message, sizeof active_call->message, format, values...);
    longjmp(call_start, status);
}

// The address of a function that is not overloaded, with this many parameters or with any (-1).
// The tag makes the expression dependent, so that a failure only rules out an overload.
template <int Count, class Tag, class Result, class... Parameters,
          std::enable_if_t<Count == -1 || Count == int(sizeof...(Parameters)), int> = 0>
constexpr auto address_of(Tag, Result (*function)(Parameters...)) {
    return function;
}

// Where the compiler has to pick the function, a number must suit any parameter.
template <class Value>
struct Number {
    Value value;

    template <class Type, std::enable_if_t<dtype_of<Type>() != nullptr, int> = 0>
    operator Type() const {
        if constexpr (std::is_integral_v<Type> || std::is_enum_v<Type>) {
            const long double exact = value;
            if (!(exact > -0x1.8p63L && exact < 0x1p64L) ||
                (long double)Type(__int128(exact)) != exact)
                leave_call(exact < 0 && std::is_unsigned_v<Type> ? LAUNCHER_UNSUPPORTED
                                                                 : LAUNCHER_REFUSED,
                           "%.20Lg does not fit its parameter, an %s", exact, dtype_of<Type>());
            return Type(__int128(exact));
        } else {
            return Type(double(value));
        }
    }

    template <class Type>
    operator Type *() const {
        if (value != 0)
            leave_call(LAUNCHER_REFUSED, "a pointer needs a tensor or 0, not %Lg",
                       (long double)value);
        return nullptr;
    }
};

// A scratch buffer suits any pointer.
struct Untyped {
    void *address;

    template <class Type>
    operator Type *() const {
        return (Type *)address;
    }
};

static inline Untyped loosely(void *address) {
    return {address};
}

template <class Value>
auto loosely(Value value) {
    if constexpr (std::is_arithmetic_v<Value>)
        return Number<Value>{value};
    else
        return value;
}

#define GPUELEM_RETURNS(...)                                                                       \
    ->decltype(__VA_ARGS__) {                                                                      \
        return __VA_ARGS__;                                                                        \
    }
#define GPUELEM_CHOICE(rank, ...)                                                                  \
    template <class GpuelemTag>                                                                    \
    constexpr auto gpuelem_choose(gpuelem::Rank<rank>) GPUELEM_RETURNS(__VA_ARGS__)

template <class Tag, class Type>
using Dependent = typename std::conditional<sizeof(Tag) != 0, Type, void>::type;

template <class Result>
void check_returned(const Result &result) {
    const launcher_status status =
        active_call->launches || active_call->has_libraries ? LAUNCHER_REFUSED : LAUNCHER_DECLINED;
    if constexpr (same<Result, cudaError_t>) {
        if (result != cudaSuccess)
            leave_call(status, "it returned %s", cudaGetErrorName(result));
    } else if constexpr (same<Result, bool>) {
        if (!result)
            leave_call(status, "it returned %s", "false");
    } else if constexpr (same<Result, int> || std::is_enum_v<Result>) {
        if (int(result) != 0)
            leave_call(status, "it returned the error code %d", int(result));
    }
}

template <class Result, class... Parameters, size_t... Indices>
void invoke(Result (*function)(Parameters...), std::index_sequence<Indices...>) {
    const auto apply = [&] {
        return function(static_cast<Parameters>(
            *(std::decay_t<Parameters> *)active_call->parameters[Indices])...);
    };
    if constexpr (std::is_void_v<Result>)
        apply();
    else
        check_returned(apply());
}

template <class Result, class... Parameters>
launcher_status call_and_catch(Result (*function)(Parameters...)) {
    char *message = active_call->message;
    try {
        invoke(function, std::index_sequence_for<Parameters...>());
    } catch (const std::exception &thrown) {
        snprintf(message, sizeof active_call->message, "it threw: %s", thrown.what());
        return LAUNCHER_DECLINED;
    } catch (...) {
        snprintf(message, sizeof active_call->message, "it threw an exception");
        return LAUNCHER_DECLINED;
    }
    if (const cudaError_t error = cudaGetLastError())
        leave_call(LAUNCHER_REFUSED, "it left %s unchecked%s", cudaGetErrorName(error),
                   error == cudaErrorMissingConfiguration
                       ? "; name a __global__ function as kernel.entry"
                       : "");
    return LAUNCHER_DONE;
}

template <class Function>
launcher_status call_launcher(Function function, launcher_call *call) {
    active_call = call;
    cudaGetLastError(); // Clears what an earlier call has left.
    is_outside_call = false;
    launcher_status status;
    switch (setjmp(call_start)) {
    case 0:
        status = call_and_catch(function);
        break;
    case LAUNCHER_REFUSED:
        status = LAUNCHER_REFUSED;
        break;
    case LAUNCHER_DECLINED:
        status = LAUNCHER_DECLINED;
        break;
    default:
        status = LAUNCHER_UNSUPPORTED;
    }
    is_outside_call = true;
    // A macro such as CUDA_CHECK throws or exits too, but only passes on a failure.
    if (status == LAUNCHER_DECLINED && (call->has_failed_call || cudaGetLastError()))
        return LAUNCHER_REFUSED;
    return status;
}

static inline bool is_dependent(const cudaLaunchConfig_t *config) {
    for (unsigned k = 0; k < config->numAttrs; k++)
        if (config->attrs[k].id == cudaLaunchAttributeProgrammaticStreamSerialization &&
            config->attrs[k].val.programmaticStreamSerializationAllowed)
            return true;
    return false;
}

static inline void count_launch(bool is_dependent) {
    if (!is_outside_call && active_call->launches++ == 0)
        active_call->is_dependent = is_dependent;
}

} // namespace gpuelem

// The linker's --wrap sends calls of a function to its __wrap_ form.
extern "C" {

[[noreturn]] void __real_exit(int status);
[[noreturn]] void __real___assert_fail(const char *, const char *, unsigned, const char *);

void __wrap_exit(int status) {
    if (gpuelem::is_outside_call)
        __real_exit(status);
    gpuelem::leave_call(LAUNCHER_DECLINED, "it called exit(%d)", status);
}

void __wrap___assert_fail(const char *condition, const char *file, unsigned line,
                          const char *function) {
    if (gpuelem::is_outside_call)
        __real___assert_fail(condition, file, line, function);
    gpuelem::leave_call(LAUNCHER_DECLINED, "it asserts `%s` at %s:%u", condition, file, line);
}

#define GPUELEM_SKIPPABLE_WAIT(name, parameters, arguments)                                        \
    cudaError_t __real_##name parameters;                                                          \
    cudaError_t __wrap_##name parameters {                                                         \
        return !gpuelem::is_outside_call && gpuelem::active_call->skip_waits                       \
                   ? cudaSuccess                                                                   \
                   : __real_##name arguments;                                                      \
    }
GPUELEM_SKIPPABLE_WAIT(cudaDeviceSynchronize, (), ())
GPUELEM_SKIPPABLE_WAIT(cudaStreamSynchronize, (cudaStream_t stream), (stream))
GPUELEM_SKIPPABLE_WAIT(cudaStreamSynchronize_ptsz, (cudaStream_t stream), (stream))

#ifndef GPUELEM_CPU_DEVICE
cudaError_t __real_cudaGetLastError();
cudaError_t __wrap_cudaGetLastError() {
    const cudaError_t error = __real_cudaGetLastError();
    if (error && !gpuelem::is_outside_call)
        gpuelem::active_call->has_failed_call = true;
    return error;
}

#define GPUELEM_COUNTED_LAUNCH(name)                                                               \
    cudaError_t __real_##name(const void *, dim3, dim3, void **, size_t, cudaStream_t);            \
    cudaError_t __wrap_##name(const void *kernel, dim3 grid, dim3 block, void **arguments,         \
                              size_t shared_bytes, cudaStream_t stream) {                          \
        gpuelem::count_launch(false);                                                              \
        return __real_##name(kernel, grid, block, arguments, shared_bytes, stream);                \
    }
GPUELEM_COUNTED_LAUNCH(cudaLaunchKernel)
GPUELEM_COUNTED_LAUNCH(cudaLaunchKernel_ptsz)
GPUELEM_COUNTED_LAUNCH(cudaLaunchCooperativeKernel)
GPUELEM_COUNTED_LAUNCH(cudaLaunchCooperativeKernel_ptsz)
GPUELEM_COUNTED_LAUNCH(__cudaLaunchKernel) // What <<<>>> calls since CUDA 13.
GPUELEM_COUNTED_LAUNCH(__cudaLaunchKernel_ptsz)

#define GPUELEM_COUNTED_LAUNCH_EX(name)                                                            \
    cudaError_t __real_##name(const cudaLaunchConfig_t *, const void *, void **);                  \
    cudaError_t __wrap_##name(const cudaLaunchConfig_t *config, const void *kernel,                \
                              void **arguments) {                                                  \
        gpuelem::count_launch(gpuelem::is_dependent(config));                                      \
        return __real_##name(config, kernel, arguments);                                           \
    }
GPUELEM_COUNTED_LAUNCH_EX(cudaLaunchKernelExC)
GPUELEM_COUNTED_LAUNCH_EX(cudaLaunchKernelExC_ptsz)
#endif
}

#ifdef GPUELEM_CPU_DEVICE
#include <cpu_runtime.h>
#endif
