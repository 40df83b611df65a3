// --variant: the variants of one input that are rendered, and their file names.
#pragma once

#include "batch/worker.h"

typedef struct Variant {
    const char *selector;  // for node.variant; nullptr for the default materials
    const char *file_name; // {variant}: one path component, unique within the list, ignoring case
} Variant;

// A zero-initialized VariantList is empty.
typedef struct VariantList {
    ARRAY(Variant) variants;
    Arena strings;
} VariantList;

// Adds at least one entry to `variant_list`. Release `variant_list` even after a failure.
[[nodiscard]] bool variant_list_initialize(VariantList *variant_list, Worker *worker, const Job *job,
                                           TinctError *error);
void variant_list_release(VariantList *variant_list);
