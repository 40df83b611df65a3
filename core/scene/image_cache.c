#include "scene/image_cache.h"

#include "base/memory.h"
#include "image/deferred_image.h"

typedef struct ImageRecord {
    Image *image;
    Hash key;
    size_t reference_count;
} ImageRecord;

static ImageRecord *find_record(const ImageCache *cache, const Image *image) {
    return string_map_find_bytes(&cache->records_by_address, &image, sizeof(const Image *));
}

static size_t count_deferred_pixels(const Image *image) {
    return image->encoded_image ? image_get_pixel_count(image) : 0;
}

static void remove_record(ImageCache *cache, ImageRecord *record) {
    if (string_map_find_bytes(&cache->records_by_key, &record->key, sizeof record->key) == record)
        string_map_remove_bytes(&cache->records_by_key, &record->key, sizeof record->key);
    string_map_remove_bytes(&cache->records_by_address, &record->image, sizeof(Image *));
    cache->image_count--;
    cache->deferred_pixel_count -= count_deferred_pixels(record->image);
    free(record);
}

Image *image_cache_find(const ImageCache *cache, Hash key) {
    const ImageRecord *record = string_map_find_bytes(&cache->records_by_key, &key, sizeof key);
    return record ? record->image : nullptr;
}

bool image_cache_insert(ImageCache *cache, Image *image, const Hash *key, TinctError *error) {
    ImageRecord *record = malloc(sizeof *record);
    if (record) {
        *record = (ImageRecord){.image = image, .key = key ? *key : (Hash){}, .reference_count = 1};
        cache->image_count++;
        cache->deferred_pixel_count += count_deferred_pixels(image);
        if (string_map_insert_bytes(&cache->records_by_address, &image, sizeof(Image *), record) &&
            (!key || string_map_insert_bytes(&cache->records_by_key, key, sizeof *key, record)))
            return true;
        remove_record(cache, record);
    }
    image_destroy(image);
    return set_memory_error(error);
}

Image *image_cache_decode(ImageCache *cache, Bytes bytes, const char *name, TinctError *error) {
    const Hash key = hash_bytes(bytes.data, bytes.size);
    Image *image = image_cache_find(cache, key);
    if (image) {
        file_release(&bytes);
        image_cache_retain(cache, image);
        return image;
    }
    image = image_open(bytes, name, error);
    return image && image_cache_insert(cache, image, &key, error) ? image : nullptr;
}

void image_cache_retain(ImageCache *cache, const Image *image) {
    find_record(cache, image)->reference_count++;
}

Image *image_cache_release(ImageCache *cache, const Image *image) {
    ImageRecord *record = find_record(cache, image);
    if (--record->reference_count > 0)
        return nullptr;
    Image *unreferenced_image = record->image;
    remove_record(cache, record);
    return unreferenced_image;
}

Hash image_cache_get_key(const ImageCache *cache, const Image *image) {
    return find_record(cache, image)->key;
}

// ---- Validation ----

typedef struct ImageValidation {
    const Image *image;
    TinctError error; // its code is TINCT_ERROR_NONE unless validation could not be completed
} ImageValidation;

typedef struct ValidationJob {
    ImageValidation *validations;
    size_t image_count;
    const atomic_bool *cancellation_flag;
} ValidationJob;

static void append_validation(void *validation_job, const char *, void *record) {
    ValidationJob *job = validation_job;
    const Image *image = ((const ImageRecord *)record)->image;
    if (image->encoded_image)
        job->validations[job->image_count++].image = image;
}

static bool run_validation(const ValidationJob *job, ImageValidation *validation) {
    return check_not_cancelled(job->cancellation_flag, &validation->error) &&
           image_validate(validation->image, &validation->error);
}

// Images that need a decoding buffer are validated sequentially by the caller, which bounds peak memory.
static void validate_streamable_images(void *validation_job, size_t begin, size_t end, int) {
    const ValidationJob *job = validation_job;
    for (size_t i = begin; i < end; i++)
        if (image_get_decoding_byte_count(job->validations[i].image) == 0)
            run_validation(job, &job->validations[i]);
}

bool image_cache_validate(const ImageCache *cache, ThreadPool *pool, const atomic_bool *cancellation_flag,
                          const Reporter *reporter, TinctError *error) {
    ValidationJob job = {allocate_zeroed(cache->image_count, sizeof *job.validations),
                         .cancellation_flag = cancellation_flag};
    if (!job.validations)
        return set_memory_error(error);
    string_map_for_each(&cache->records_by_key, append_validation, &job);
    thread_pool_run(pool, job.image_count, 1, validate_streamable_images, &job);
    bool succeeded = true;
    for (ImageValidation *validation = job.validations;
         succeeded && validation < job.validations + job.image_count; validation++)
        succeeded = run_validation(&job, validation)
                        ? image_report_corruption(validation->image, reporter, error)
                        : set_error(error, validation->error.code, "%s", validation->error.message);
    free(job.validations);
    return succeeded;
}
