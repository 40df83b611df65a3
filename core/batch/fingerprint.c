#include "batch/fingerprint.h"

#include "base/limits.h"
#include "base/text.h"
#include "config/style.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr size_t CHUNK_SIZE = 64 << 10; // remains cached between the read and the hash
constexpr size_t CHUNKS_PER_TASK = 16;
constexpr int DEFAULT_QUALITY = 90;

// A fingerprint is HASH_SIZE bytes of hash, then the SceneSummary as a 24-bit little-endian integer.
constexpr size_t HASH_SIZE = 13;
constexpr uint32_t WARNINGS_BIT = 1U << 23;
static_assert(MAX_FRAMES < WARNINGS_BIT);

static void append_string(Hash *hash, const char *text) {
    hash_append(hash, text ? text : "", text ? strlen(text) + 1 : 0);
}

static void append_extension(Hash *hash, const char *path) {
    const char *dot = strrchr(basename(path), '.');
    char extension[NAME_MAX + 1];
    snprintf(extension, sizeof extension, "%s", dot ? dot : "");
    fold_ascii_case(extension);
    append_string(hash, extension);
}

// A style file is hashed by its content, which the listing of references supplies.
static void append_override(Hash *hash, const char *override) {
    const char *style = get_override_style(override);
    append_string(hash, style && !find_built_in_style(style).data ? "@" : override);
}

static void append_selection_options(Hash *hash, const BatchPlan *plan) {
    const TinctBatchOptions *options = &plan->options;
    const double option_values[] = {options->still_frame ? *options->still_frame : -1,
                                    options->still_seconds ? *options->still_seconds : -1};
    hash_append(hash, option_values, sizeof option_values);
    append_string(hash, options->views);
    append_string(hash, options->variant);
    if (plan->standard_input.data)
        hash_append(hash, plan->standard_input.data, plan->standard_input.size);
}

// `asset_dirs` and `plugin_dirs` affect the output only through the files that they select.
Hash fingerprint_hash_settings(const BatchPlan *plan, const Job *job) {
    const TinctLoadOptions *load_options = &plan->options.load_options;
    const int option_values[] = {(int)plan->engine_info.isa, load_options->turntable,
                                 plan->options.quality ? plan->options.quality : DEFAULT_QUALITY};
    Hash hash = hash_bytes(option_values, sizeof option_values);
    append_string(&hash, tinct_version());
    append_string(&hash, plan->format->name);
    append_extension(&hash, job->input);
    append_string(&hash, load_options->shader);
    for (const char *const *override = load_options->overrides; override && *override; override++)
        append_override(&hash, *override);
    append_string(&hash, nullptr);
    append_selection_options(&hash, plan);
    return hash;
}

Hash fingerprint_append_view_and_variant(Hash source_hash, const Job *job) {
    append_string(&source_hash, job->values.view);
    append_string(&source_hash, job->values.variant);
    return source_hash;
}

typedef struct ChunkHashTask {
    int descriptor;
    Hash *hashes; // zero for a chunk that cannot be read
} ChunkHashTask;

static void hash_chunks(void *context, size_t begin, size_t end, int) {
    const ChunkHashTask *task = context;
    uint8_t buffer[CHUNK_SIZE];
    for (size_t i = begin; i < end; i++) {
        const ssize_t byte_count =
            TEMP_FAILURE_RETRY(pread(task->descriptor, buffer, CHUNK_SIZE, (off_t)(i * CHUNK_SIZE)));
        if (byte_count >= 0)
            task->hashes[i] = hash_bytes(buffer, (size_t)byte_count);
    }
}

static bool append_content(Hash *hash, int descriptor, size_t byte_count, ThreadPool *pool,
                           TinctError *error) {
    const size_t chunk_count = byte_count / CHUNK_SIZE + 1;
    ChunkHashTask task = {descriptor, allocate_zeroed(chunk_count, sizeof(Hash))};
    if (!task.hashes)
        return set_memory_error(error);
    thread_pool_run(pool, chunk_count, CHUNKS_PER_TASK, hash_chunks, &task);
    hash_append(hash, task.hashes, chunk_count * sizeof(Hash));
    free(task.hashes);
    return true;
}

// The loader also rejects special files and files larger than MAX_UNCOMPRESSED_BYTES.
bool fingerprint_append_file(Hash *source_hash, const char *path, ThreadPool *pool, TinctError *error) {
    struct stat file_status;
    const bool is_loadable = path && stat(path, &file_status) == 0 && S_ISREG(file_status.st_mode) &&
                             (uint64_t)file_status.st_size <= MAX_UNCOMPRESSED_BYTES;
    const int descriptor = is_loadable ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (descriptor < 0) {
        append_string(source_hash, nullptr);
        return true;
    }
    const bool succeeded = append_content(source_hash, descriptor, (size_t)file_status.st_size, pool, error);
    close(descriptor);
    return succeeded;
}

TinctFingerprint fingerprint_encode(Hash source_hash, int frame, SceneSummary scene_summary) {
    const int first_frame =
        scene_summary.frame_count == 1 ? MAX(frame, 0) : frame; // a still has one fingerprint
    hash_append(&source_hash, &first_frame, sizeof first_frame);
    TinctFingerprint fingerprint;
    memcpy(fingerprint.bytes, &source_hash, HASH_SIZE);
    const uint32_t packed_summary =
        (uint32_t)scene_summary.frame_count | (scene_summary.may_have_warnings ? WARNINGS_BIT : 0);
    for (size_t i = HASH_SIZE; i < sizeof fingerprint.bytes; i++)
        fingerprint.bytes[i] = (uint8_t)(packed_summary >> 8 * (i - HASH_SIZE));
    return fingerprint;
}

bool fingerprint_decode(TinctFingerprint fingerprint, Hash source_hash, int frame,
                        SceneSummary *scene_summary) {
    uint32_t packed_summary = 0;
    for (size_t i = HASH_SIZE; i < sizeof fingerprint.bytes; i++)
        packed_summary |= (uint32_t)fingerprint.bytes[i] << 8 * (i - HASH_SIZE);
    *scene_summary = (SceneSummary){.frame_count = (int)(packed_summary & ~WARNINGS_BIT),
                                    .may_have_warnings = (packed_summary & WARNINGS_BIT) != 0};
    const TinctFingerprint expected_fingerprint = fingerprint_encode(source_hash, frame, *scene_summary);
    return memcmp(expected_fingerprint.bytes, fingerprint.bytes, sizeof expected_fingerprint.bytes) == 0;
}
