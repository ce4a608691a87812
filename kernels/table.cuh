// A slow function of one 16-bit input has only 65536 results. One small kernel computes them all,
// and the main kernel looks them up. The entries that real data touch stay in the L1 cache.
#pragma once

#include "arguments.cuh"

constexpr u32 TABLE_ENTRIES = 1 << 16;

// The function reads no param, so launches that overlap write the same values. The table can thus
// be filled while the previous kernel ends. The wait comes last, and the main kernel inherits it.
template <class In, class Function, class Entry>
INLINE void fill_table(Entry *table) {
    let_next_kernel_start();
    const u64 step = u64(gridDim.x) * BLOCK * VECTOR;
    for (u64 first = (u64(blockIdx.x) * BLOCK + threadIdx.x) * VECTOR; first < TABLE_ENTRIES;
         first += step) {
        Pack<In, VECTOR> inputs;
        FOR_EACH (k, VECTOR)
            inputs[k] = bits_as<In>(u16(first + k));
        const Pack<Entry, VECTOR> entries = Function::apply(inputs);
        FOR_EACH (k, VECTOR)
            table[first + k] = entries[k];
    }
    wait_for_previous_kernel();
}

// Looks up the first `Lanes` and computes the others, so that L1 and the arithmetic units share the
// work. The compiler drops the arithmetic of the lanes that are overwritten.
template <class Function, int Lanes, class Entry, class In>
INLINE Pack<Entry, VECTOR> look_up(const Entry *table, const Pack<In, VECTOR> &inputs) {
    Pack<Entry, VECTOR> entries = Function::apply(inputs);
    FOR_EACH (k, Lanes)
        entries[k] = table[bits_as<u16>(inputs[k])];
    return entries;
}
