// Converts faces to triangles, lines and points. The number of slots of a face follows from its corner count,
// so blocks of faces are converted in parallel.
#include "geometry/triangulate.h"
#include "import/assemble.h"

static constexpr size_t EAR_TESTS_PER_CORNER = 100;
static constexpr uint32_t FACES_PER_BLOCK = 1 << 12;

typedef struct FaceBlock {
    FaceRange faces;
    uint32_t first_slot;
} FaceBlock;

typedef struct FaceConverter {
    Assembler *assembler;
    ARRAY(FaceBlock) blocks;
    atomic_size_t ear_test_count;        // in excess of EAR_TESTS_PER_CORNER, over the whole model
    atomic_uint max_excess_corner_count; // of the largest polygon that adds to `ear_test_count`
    atomic_bool is_out_of_memory;
} FaceConverter;

static uint32_t get_first_corner(const Polygons *polygons, uint32_t face) {
    return face > 0 ? polygons->face_ends.items[face - 1] : 0;
}

static size_t count_corners(const Polygons *polygons, const FaceRange *range) {
    return get_first_corner(polygons, range->end_face) - get_first_corner(polygons, range->first_face);
}

static size_t count_primitives(const Polygons *polygons, const FaceRange *range) {
    return count_corners(polygons, range) -
           (size_t)(range->style.primitive - 1) * (range->end_face - range->first_face);
}

static void record_excess_tests(FaceConverter *converter, size_t excess_test_count, uint32_t corner_count) {
    converter->ear_test_count += excess_test_count;
    unsigned previous_corner_count = converter->max_excess_corner_count;
    while (previous_corner_count < corner_count &&
           !atomic_compare_exchange_weak(&converter->max_excess_corner_count, &previous_corner_count,
                                         corner_count))
        continue;
}

// Returns false if allocation fails or the model exceeds MAX_EAR_TESTS.
static bool triangulate_face(FaceConverter *converter, Triangulator *triangulator, uint32_t first_corner,
                             uint32_t corner_count) {
    const Polygons *polygons = converter->assembler->polygons;
    const size_t exempt_test_count = EAR_TESTS_PER_CORNER * (size_t)corner_count;
    const size_t model_test_count = converter->ear_test_count;
    if (model_test_count > MAX_EAR_TESTS)
        return false;
    triangulator->ear_test_count = 0;
    triangulator->max_ear_test_count = exempt_test_count + MAX_EAR_TESTS - model_test_count;
    const bool succeeded = triangulate_polygon(triangulator, polygons->positions.items,
                                               polygons->corners.items + first_corner, corner_count);
    if (triangulator->ear_test_count > exempt_test_count)
        record_excess_tests(converter, triangulator->ear_test_count - exempt_test_count, corner_count);
    if (!succeeded && triangulator->ear_test_count <= triangulator->max_ear_test_count)
        converter->is_out_of_memory = true;
    return succeeded;
}

// Stores the triangles of `triangulator` from index `slot`, and returns the first unused slot.
static uint32_t add_polygon_triangles(const Assembler *assembler, const Triangulator *triangulator,
                                      uint32_t first_corner, uint32_t corner_count, uint32_t slot) {
    const uint32_t *corners = triangulator->triangles.items;
    for (uint32_t i = 0; i < triangulator->triangles.count; i++, slot++) {
        const uint32_t next_corner = corners[i % 3 == 2 ? i - 2 : i + 1];
        if (next_corner != (corners[i] + 1 == corner_count ? 0 : corners[i] + 1))
            assembler->mesh->diagonals[slot / 3] |= (uint8_t)(1U << i % 3);
        assembler->slot_corners[slot] = first_corner + corners[i];
    }
    return slot;
}

static void convert_block(FaceConverter *converter, Triangulator *triangulator, const FaceBlock *block) {
    const Assembler *assembler = converter->assembler;
    const PrimitiveType primitive = block->faces.style.primitive;
    uint32_t slot = block->first_slot;
    for (uint32_t face = block->faces.first_face; face < block->faces.end_face; face++) {
        const uint32_t first_corner = get_first_corner(assembler->polygons, face);
        const uint32_t end_corner = get_first_corner(assembler->polygons, face + 1);
        if (primitive == PRIMITIVE_TRIANGLES && end_corner - first_corner > 3) {
            if (!triangulate_face(converter, triangulator, first_corner, end_corner - first_corner))
                return;
            slot =
                add_polygon_triangles(assembler, triangulator, first_corner, end_corner - first_corner, slot);
            continue;
        }
        for (uint32_t corner = first_corner; corner < end_corner; corner++) {
            assembler->slot_corners[slot++] = corner;
            if (primitive == PRIMITIVE_LINES && corner > first_corner && corner + 1 < end_corner)
                assembler->slot_corners[slot++] = corner;
        }
    }
}

static void convert_blocks(void *context, size_t begin, size_t end, int) {
    FaceConverter *converter = context;
    const Assembler *assembler = converter->assembler;
    Triangulator triangulator = {};
    for (size_t i = begin; i < end && !import_is_cancelled(assembler->import); i++) {
        const FaceBlock *block = &converter->blocks.items[i];
        if (assembler->slot_corners)
            convert_block(converter, &triangulator, block);
        if (assembler->smoothing_groups && block->faces.style.primitive == PRIMITIVE_TRIANGLES)
            for (size_t k = count_primitives(assembler->polygons, &block->faces); k-- > 0;)
                assembler->smoothing_groups[block->first_slot / 3 + k] = block->faces.style.smoothing_group;
    }
    triangulator_release(&triangulator);
}

// Appends the blocks of `range` to the last submesh, or to a new submesh. Returns false if allocation fails.
static bool add_range_blocks(FaceConverter *converter, const FaceRange *range) {
    auto submeshes = &converter->assembler->mesh->submeshes;
    const Submesh last_submesh = submeshes->count > 0 ? submeshes->items[submeshes->count - 1]
                                                      : (Submesh){.primitive = range->style.primitive};
    if (submeshes->count == 0 || last_submesh.primitive != range->style.primitive ||
        last_submesh.material != range->style.material) {
        const Submesh submesh = {range->style.primitive, .material = range->style.material,
                                 .first_index = last_submesh.first_index + last_submesh.index_count};
        if (!array_push(submeshes, submesh))
            return false;
    }
    Submesh *submesh = &submeshes->items[submeshes->count - 1];
    for (uint32_t face = range->first_face; face < range->end_face; face += FACES_PER_BLOCK) {
        const FaceBlock block = {{range->style, face, MIN(face + FACES_PER_BLOCK, range->end_face)},
                                 submesh->first_index + submesh->index_count};
        submesh->index_count +=
            (uint32_t)count_primitives(converter->assembler->polygons, &block.faces) * submesh->primitive;
        if (!array_push(&converter->blocks, block))
            return false;
    }
    return true;
}

// Counts the primitives toward the model's limit, and allocates the arrays that the faces require.
static bool allocate_slots(Assembler *assembler, size_t *slot_count) {
    const Polygons *polygons = assembler->polygons;
    size_t primitive_count = 0;
    bool has_smoothing_groups = false;
    bool is_in_corner_order = true;
    for (const FaceRange *range = polygons->ranges.items;
         range < polygons->ranges.items + polygons->ranges.count; range++) {
        const size_t range_slot_count = count_primitives(polygons, range) * range->style.primitive;
        const bool has_added_slots = range_slot_count > count_corners(polygons, range);
        is_in_corner_order &=
            !has_added_slots && get_first_corner(polygons, range->first_face) == *slot_count;
        assembler->has_polygons |= has_added_slots && range->style.primitive == PRIMITIVE_TRIANGLES;
        has_smoothing_groups |= range->style.smoothing_group != 0;
        primitive_count += count_primitives(polygons, range);
        *slot_count += range_slot_count;
    }
    if (!import_count_triangles(assembler->import, primitive_count))
        return false;
    return ((is_in_corner_order ||
             (assembler->slot_corners = allocate_aligned(*slot_count, sizeof(uint32_t)))) &&
            (!assembler->has_polygons ||
             (assembler->mesh->diagonals = allocate_zeroed(primitive_count, 1))) &&
            (!has_smoothing_groups ||
             (assembler->smoothing_groups = allocate_zeroed(primitive_count, sizeof(uint32_t))))) ||
           set_memory_error(assembler->import->error);
}

static bool check_conversion(const FaceConverter *converter) {
    Import *import = converter->assembler->import;
    import->ear_test_count = converter->ear_test_count;
    if (converter->is_out_of_memory)
        return set_memory_error(import->error);
    return import_check_not_cancelled(import) &&
           (import->ear_test_count <= MAX_EAR_TESTS ||
            set_limit_error(
                import->error, import_get_location(import),
                "a polygon with %u corners exceeds the triangulation limit of %d ear tests; export triangles",
                converter->max_excess_corner_count, MAX_EAR_TESTS));
}

bool assembler_add_primitives(Assembler *assembler) {
    const Polygons *polygons = assembler->polygons;
    size_t slot_count = 0;
    if (!allocate_slots(assembler, &slot_count))
        return false;
    FaceConverter converter = {assembler, .ear_test_count = assembler->import->ear_test_count};
    for (size_t i = 0; !converter.is_out_of_memory && i < polygons->ranges.count; i++)
        converter.is_out_of_memory = !add_range_blocks(&converter, &polygons->ranges.items[i]);
    const size_t blocks_per_task =
        MAX(converter.blocks.count * FACES_PER_BLOCK / (polygons->face_ends.count + 1), 1);
    if (!converter.is_out_of_memory)
        thread_pool_run(assembler->import->options->pool, converter.blocks.count, blocks_per_task,
                        convert_blocks, &converter);
    free(converter.blocks.items);
    if (!check_conversion(&converter))
        return false;
    assembler->mesh->index_count = (uint32_t)slot_count;
    return true;
}
