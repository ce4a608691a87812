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
    for (u64 k = u64(blockIdx.x) * BLOCK + threadIdx.x; k < TABLE_ENTRIES;
         k += u64(gridDim.x) * BLOCK)
        table[k] = Function::apply(splat<1>(bits_as<In>(u16(k))))[0];
    wait_for_previous_kernel();
}

// Looks up the first `Lanes` and computes the others, so that L1 and the arithmetic units share the
// work. The inputs are already on their way while this waits for the table.
template <class Function, int Lanes, class Entry, class In>
INLINE Pack<Entry, VECTOR> look_up(const Entry *table, const Pack<In, VECTOR> &inputs) {
    wait_for_previous_kernel();
    Pack<Entry, VECTOR> entries;
    FOR_EACH (k, Lanes)
        entries[k] = table[bits_as<u16>(inputs[k])];
    if constexpr (Lanes < VECTOR) {
        Pack<In, VECTOR - Lanes> others;
        FOR_EACH (k, VECTOR - Lanes)
            others[k] = inputs[Lanes + k];
        const auto computed = Function::apply(others);
        FOR_EACH (k, VECTOR - Lanes)
            entries[Lanes + k] = computed[k];
    }
    return entries;
}
