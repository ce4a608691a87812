/* An entry is a checksum of the rest, its key, a hash of its includes' contents, and the parts
 * of a binary, each behind its length. */
#include "device/compiler/cache.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { PART_COUNT = 4 };

struct header {
    struct hash checksum, key, includes;
    char padding[5];
    uint64_t lengths[PART_COUNT];
};

/* NULL when there is no place for it. */
static char *cache_folder(void) {
    static const struct {
        const char *variable, *suffix;
    } places[] = {
        {"GPUELEM_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/gpuelem"}, {"HOME", "/.cache/gpuelem"}};
    for (size_t k = 0; k < COUNT_OF(places); k++) {
        const char *value = getenv(places[k].variable);
        if (value && *value)
            return xprintf("%s%s", value, places[k].suffix);
    }
    return NULL;
}

static bool changed_since(const char *path, const struct timespec *moment) {
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    return status.st_ctim.tv_sec != moment->tv_sec ? status.st_ctim.tv_sec > moment->tv_sec
                                                   : status.st_ctim.tv_nsec > moment->tv_nsec;
}

/* False when a file cannot be read, or has changed after `settled`, if that is given. */
static bool hash_includes(const struct text *includes, const struct timespec *settled,
                          struct hash *hash) {
    char *paths = xstrdup(text_string(includes)), *rest = paths;
    struct text contents = {0};
    struct error ignored;
    bool ok = true;
    for (const char *path; ok && (path = strtok_r(rest, "\n", &rest));) {
        ok = file_read(path, MAX_SOURCE_BYTES, &contents, &ignored) &&
             !(settled && changed_since(path, settled));
        text_printf(&contents, "\n%zu\n", contents.length);
    }
    *hash = sha256(contents.data, contents.length);
    text_free(&contents);
    free(paths);
    return ok;
}

static struct hash checksum(const struct text *entry) {
    return sha256(entry->data + sizeof(struct hash), entry->length - sizeof(struct hash));
}

static bool same(struct hash a, struct hash b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

static bool unpack(const struct text *entry, const struct hash *key, struct binary *binary) {
    struct header header;
    if (entry->length < sizeof header)
        return false;
    memcpy(&header, entry->data, sizeof header);
    if (!same(header.checksum, checksum(entry)) || !same(header.key, *key))
        return false;

    struct text *parts[PART_COUNT] = {&binary->image, &binary->entry, &binary->signature,
                                      &binary->includes};
    size_t position = sizeof header;
    for (int k = 0; k < PART_COUNT; position += header.lengths[k++]) {
        if (header.lengths[k] > entry->length - position)
            return false;
        text_add_bytes(parts[k], entry->data + position, header.lengths[k]);
    }
    struct hash includes;
    return hash_includes(&binary->includes, NULL, &includes) && same(header.includes, includes);
}

static void pack(struct header *header, const struct binary *binary, struct text *entry) {
    const struct text *parts[PART_COUNT] = {&binary->image, &binary->entry, &binary->signature,
                                            &binary->includes};
    for (int k = 0; k < PART_COUNT; k++)
        header->lengths[k] = parts[k]->length;
    text_add_bytes(entry, header, sizeof *header);
    for (int k = 0; k < PART_COUNT; k++)
        text_add_bytes(entry, parts[k]->data, parts[k]->length);
    struct hash sum = checksum(entry);
    memcpy(entry->data, &sum, sizeof sum);
}

bool cache_load(const struct hash *key, struct binary *binary) {
    char *folder = cache_folder();
    if (!folder)
        return false;
    char *path = xprintf("%s/%s", folder, key->hex);
    struct text entry = {0};
    struct error ignored;
    bool found = file_read(path, MAX_SOURCE_BYTES, &entry, &ignored) && unpack(&entry, key, binary);
    if (!found)
        binary_free(binary);
    text_free(&entry);
    free(path);
    free(folder);
    return found;
}

void cache_store(const struct hash *key, const struct binary *binary, struct timespec started) {
    char *folder = cache_folder();
    struct header header = {.key = *key};
    struct error ignored;
    if (folder && hash_includes(&binary->includes, &started, &header.includes) &&
        file_make_directories(folder, &ignored)) {
        char *path = xprintf("%s/%s", folder, key->hex);
        struct text entry = {0};
        pack(&header, binary, &entry);
        file_replace(path, entry.data, entry.length, &ignored);
        text_free(&entry);
        free(path);
    }
    free(folder);
}
