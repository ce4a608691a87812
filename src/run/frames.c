/* Proves that guards, gaps and inputs are unchanged, without bringing them to the host. */
#include "run/contents.h"
#include "run/locate.h"
#include "run/trial.h"

bool frame_prepare(struct trial *trial, int region_index, struct error *err) {
    struct device *device = trial->device;
    const struct region *region = &trial->buffers.regions[region_index];
    return contents_prepare(&trial->buffers, region, err) &&
           (!region->has_inputs || device->ops->digest(device, region->sets.address, region->bytes,
                                                       &trial->frame_digests[region_index], err));
}

static void report_once(struct trial *trial, int region_index, struct fault fault) {
    if (!trial->frame_reported[region_index])
        result_add_fault(&trial->findings, &fault);
    trial->frame_reported[region_index] = true;
}

/* With its outputs blank, such a region is nothing but guard bytes. */
static bool check_without_inputs(struct trial *trial, int region_index, struct error *err) {
    struct device *device = trial->device;
    const struct region *region = &trial->buffers.regions[region_index];
    uint64_t position;
    if (!device->ops->find_other(device, region->sets.address, region->bytes, region->guard_byte,
                                 &position, err))
        return false;
    if (position == region->bytes)
        return true;
    report_once(trial, region_index, locate_fault(trial->c, region, position));
    return frame_prepare(trial, region_index, err);
}

/* Sets the damaged bytes aside, prepares the region anew, and looks for the difference. */
static bool locate_and_repair(struct trial *trial, int region_index, struct error *err) {
    struct device *device = trial->device;
    const struct region *region = &trial->buffers.regions[region_index];
    uint64_t live = region->sets.address, position = region->bytes;
    struct buffer damaged;
    bool ok;
    if (device->ops->alloc(device, region->bytes, PLACE_ANYWHERE, &damaged, err)) {
        ok = device->ops->copy(device, damaged.address, live, region->bytes, err) &&
             frame_prepare(trial, region_index, err) &&
             locate_difference(device, damaged.address, live, region->bytes, &position, err);
        device->ops->release(device, &damaged);
    } else {
        ok = err->kind == ERROR_UNSUPPORTED && frame_prepare(trial, region_index, err);
    }
    struct fault somewhere = {.kind = FAULT_INPUT_MODIFIED,
                              .tensor = trial->c->tensors[region->owner].name,
                              .detail =
                                  "it or its guards changed; memory is too short to say where"};
    report_once(trial, region_index,
                position < region->bytes ? locate_fault(trial->c, region, position) : somewhere);
    return ok;
}

static bool check_with_inputs(struct trial *trial, int region_index, struct error *err) {
    struct device *device = trial->device;
    const struct region *region = &trial->buffers.regions[region_index];
    uint64_t digest;
    if (!device->ops->digest(device, region->sets.address, region->bytes, &digest, err))
        return false;
    return digest == trial->frame_digests[region_index] ||
           locate_and_repair(trial, region_index, err);
}

static bool is_read_only(const struct region *region) {
    return region->has_inputs && !region->has_outputs;
}

bool frames_check_inputs(struct trial *trial, struct error *err) {
    for (int r = 0; r < trial->buffers.region_count; r++)
        if (is_read_only(&trial->buffers.regions[r]) && !check_with_inputs(trial, r, err))
            return false;
    return true;
}

bool frames_check_outputs(struct trial *trial, struct error *err) {
    for (int r = 0; r < trial->buffers.region_count; r++) {
        const struct region *region = &trial->buffers.regions[r];
        if (is_read_only(region))
            continue;
        if (!contents_blank(&trial->buffers, region, err) ||
            !(region->has_inputs ? check_with_inputs : check_without_inputs)(trial, r, err))
            return false;
    }
    return true;
}
