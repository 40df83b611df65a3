// Chooses each job's {name}: the input's stem, extended with path components while outputs collide.
#include "base/hash.h"
#include "base/string_map.h"
#include "base/text.h"
#include "batch/paths.h"
#include "batch/plan.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <wctype.h>

typedef struct NameCandidate {
    Job *job;
    Hash output_key;
    int component_count; // of the input path in the name; 0 for the stem
    bool has_suffix;     // the name ends with the job number, and cannot be extended further
    bool has_collision;
} NameCandidate;

typedef struct NameResolver {
    BatchPlan *plan;
    NameCandidate *candidates; // one for each job
    locale_t utf8_locale;      // nullptr if C.UTF-8 is missing; only ASCII letters are then folded
} NameResolver;

static bool set_job_name(BatchPlan *plan, Job *job, const char *name, TinctError *error) {
    job->values.name = arena_copy_string(&plan->strings, name);
    return job->values.name || set_memory_error(error);
}

static bool assign_stem(BatchPlan *plan, Job *job, TinctError *error) {
    char stem[PATH_MAX];
    snprintf(stem, sizeof stem, "%s", basename(job->input));
    char *dot = strrchr(stem, '.');
    if (dot && dot > stem)
        *dot = '\0';
    return set_job_name(plan, job, stem, error);
}

// The key is equal for paths that may designate one file: through symbolic links, or on a case-insensitive
// file system.
static Hash compute_output_key(const NameResolver *resolver, const Job *job) {
    char path[PATH_MAX];
    char canonical_path[PATH_MAX];
    output_pattern_expand(&resolver->plan->pattern, job->values, UNEXPANDED_FRAME, path);
    path_canonicalize(path, canonical_path);
    fold_ascii_case(canonical_path);
    wchar_t characters[PATH_MAX];
    locale_t previous_locale = uselocale(resolver->utf8_locale);
    const size_t length = mbstowcs(characters, canonical_path, PATH_MAX);
    uselocale(previous_locale);
    if (!resolver->utf8_locale || length == (size_t)-1)
        return hash_bytes(canonical_path, strlen(canonical_path));
    for (size_t i = 0; i < length; i++)
        characters[i] = (wchar_t)towlower_l((wint_t)characters[i], resolver->utf8_locale);
    return hash_bytes(characters, length * sizeof *characters);
}

// Prepends one component of the input path to the name of `candidate`, joined by '_'. If no component
// remains, appends the job number.
static bool extend_name(const NameResolver *resolver, NameCandidate *candidate, TinctError *error) {
    Job *job = candidate->job;
    const char *name_start = job->input + strlen(job->input);
    int remaining_component_count = ++candidate->component_count;
    for (; remaining_component_count > 0 && name_start > job->input; remaining_component_count--) {
        const char *slash = memrchr(job->input, '/', (size_t)(name_start - job->input));
        name_start = slash ? slash : job->input;
    }
    candidate->has_suffix = remaining_component_count > 0;
    char suffix[24] = "";
    if (candidate->has_suffix)
        snprintf(suffix, sizeof suffix, "-%td", candidate - resolver->candidates + 1);
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s%s", name_start + strspn(name_start, "./"), suffix);
    for (char *slash = strchr(name, '/'); slash; slash = strchr(slash, '/'))
        *slash = '_';
    job->is_renamed = true;
    if (!set_job_name(resolver->plan, job, name, error))
        return false;
    candidate->output_key = compute_output_key(resolver, job);
    return true;
}

static bool is_in_same_directory(const Job *first_job, const Job *second_job) {
    const size_t length = (size_t)(basename(first_job->input) - first_job->input);
    return strncmp(first_job->input, second_job->input, length) == 0 &&
           !strchr(second_job->input + length, '/');
}

// With {folder}, a new directory must not rename the outputs of another directory.
static bool check_renaming_is_local(const BatchPlan *plan, const Job *first_job, const Job *second_job,
                                    TinctError *error) {
    return !plan->pattern.has_directory ||
           strcmp(first_job->values.directory, second_job->values.directory) != 0 ||
           is_in_same_directory(first_job, second_job) ||
           set_error(
               error, TINCT_ERROR_INVALID_ARGUMENT,
               "'%s' and '%s' would both be written to '%s', because {folder} is relative to the searched "
               "directory; give a directory that contains both as the input",
               first_job->input, second_job->input, plan->pattern.text);
}

// Marks every job of a collision, so that no job replaces the output that another job wrote in an earlier
// run. Discovered archives are marked last, because an archive must not rename the model that was extracted
// from it.
static bool mark_collisions(const NameResolver *resolver, TinctError *error) {
    const size_t job_count = resolver->plan->jobs.count;
    StringMap candidates_by_key = {};
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < 2 * job_count; i++) {
        NameCandidate *candidate = &resolver->candidates[i % job_count];
        const bool is_archive = candidate->job->is_discovered_archive;
        if (is_archive != (i >= job_count))
            continue;
        NameCandidate *colliding_candidate =
            string_map_find_bytes(&candidates_by_key, &candidate->output_key, sizeof(Hash));
        candidate->has_collision = colliding_candidate != nullptr;
        if (colliding_candidate &&
            !check_renaming_is_local(resolver->plan, colliding_candidate->job, candidate->job, error)) {
            string_map_release(&candidates_by_key);
            return false;
        }
        if (colliding_candidate)
            colliding_candidate->has_collision |=
                colliding_candidate->job->is_discovered_archive == is_archive;
        else
            succeeded =
                string_map_insert_bytes(&candidates_by_key, &candidate->output_key, sizeof(Hash), candidate);
    }
    string_map_release(&candidates_by_key);
    return succeeded || set_memory_error(error);
}

static bool set_collision_error(const BatchPlan *plan, size_t input_count, TinctError *error) {
    return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                     "%zu inputs would all be written to '%s'; put {name} in -o", input_count,
                     plan->pattern.text);
}

static bool resolve_collisions(const NameResolver *resolver, TinctError *error) {
    while (mark_collisions(resolver, error)) {
        size_t collision_count = 0;
        size_t extended_name_count = 0;
        for (size_t i = 0; i < resolver->plan->jobs.count; i++) {
            NameCandidate *candidate = &resolver->candidates[i];
            collision_count += candidate->has_collision;
            if (!candidate->has_collision || candidate->has_suffix)
                continue;
            if (!extend_name(resolver, candidate, error))
                return false;
            extended_name_count++;
        }
        if (extended_name_count == 0)
            return collision_count == 0 || set_collision_error(resolver->plan, collision_count, error);
    }
    return false;
}

static bool make_names_unique(BatchPlan *plan, TinctError *error) {
    const NameResolver resolver = {.plan = plan,
                                   .candidates = allocate_zeroed(plan->jobs.count, sizeof(NameCandidate)),
                                   .utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)};
    bool succeeded = resolver.candidates || set_memory_error(error);
    for (size_t i = 0; succeeded && i < plan->jobs.count; i++) {
        Job *job = &plan->jobs.items[i];
        resolver.candidates[i] =
            (NameCandidate){.job = job, .output_key = compute_output_key(&resolver, job)};
    }
    succeeded = succeeded && resolve_collisions(&resolver, error);
    if (resolver.utf8_locale)
        freelocale(resolver.utf8_locale);
    free(resolver.candidates);
    return succeeded;
}

// Without {name}, {folder} identifies the input, so an empty value becomes the name of the input's directory.
static bool assign_directory_name(BatchPlan *plan, Job *job, TinctError *error) {
    const OutputPattern *pattern = &plan->pattern;
    const bool is_optional_component = !plan->is_multi_input && strstr(pattern->text, "{folder}/") &&
                                       !pattern->has_view && !pattern->has_variant;
    if (!pattern->has_directory || pattern->has_name || *job->values.directory || is_optional_component)
        return true;
    char directory[PATH_MAX];
    char canonical_path[PATH_MAX];
    snprintf(directory, sizeof directory, "%.*s.", (int)(basename(job->input) - job->input), job->input);
    path_canonicalize(directory, canonical_path);
    job->values.directory = arena_copy_string(&plan->strings, basename(canonical_path));
    return job->values.directory || set_memory_error(error);
}

bool batch_plan_assign_names(BatchPlan *plan, TinctError *error) {
    if (plan->jobs.count > 1 && !plan->pattern.has_name && !plan->pattern.has_directory)
        return set_collision_error(plan, plan->jobs.count, error);
    for (size_t i = 0; i < plan->jobs.count; i++)
        if (!assign_stem(plan, &plan->jobs.items[i], error) ||
            !assign_directory_name(plan, &plan->jobs.items[i], error))
            return false;
    return plan->jobs.count == 1 || make_names_unique(plan, error);
}
