#include "render/lighting/environment_prefilter.h"

#include "base/memory.h"

#include <string.h>

static float get_total_flux(const LightCell *cell) {
    return cell->flux[0] + cell->flux[1] + cell->flux[2];
}

static LightCell merge_cells(const LightCell *upper_pair, const LightCell *lower_pair) {
    const LightCell *children[4] = {upper_pair, upper_pair + 1, lower_pair, lower_pair + 1};
    LightCell merged_cell = {};
    Vector centroid = {};
    for (int i = 0; i < 4; i++) {
        const Vector direction = vector_load_floats(children[i]->direction);
        centroid = vector_add(centroid, vector_scale(direction, get_total_flux(children[i]) + 1e-15));
        merged_cell.solid_angle += children[i]->solid_angle;
        for (int k = 0; k < 3; k++)
            merged_cell.flux[k] += children[i]->flux[k];
    }
    vector_store_floats(vector_normalize(centroid), merged_cell.direction);
    return merged_cell;
}

// Returns the allocation that contains the cells of every depth, or nullptr.
static LightCell *build_quadtree(PrefilterContext *prefilter, const PrefilterJob *job) {
    LightCell *all_cells = allocate_aligned(((size_t)4 << 2 * prefilter->depth) / 3, sizeof *all_cells);
    if (!all_cells)
        return nullptr;
    prefilter->cells[prefilter->depth] = all_cells;
    job->run_loop(job->pool, (size_t)1 << prefilter->depth, 16, job->kernels->integrate_cells, prefilter);
    for (int depth = prefilter->depth - 1; depth >= MIN_CELL_DEPTH; depth--) {
        const int row_count = 1 << depth;
        const LightCell *child_cells = prefilter->cells[depth + 1];
        LightCell *cells = prefilter->cells[depth] = prefilter->cells[depth + 1] + 4 * row_count * row_count;
        for (int y = 0; y < row_count; y++)
            for (int x = 0; x < row_count; x++)
                cells[y * row_count + x] = merge_cells(&child_cells[4 * y * row_count + 2 * x],
                                                       &child_cells[(4 * y + 2) * row_count + 2 * x]);
    }
    return all_cells;
}

static bool is_key_light_cell(const EnvironmentSummary *summary, const LightCell *cell) {
    return vector_dot(vector_load_floats(cell->direction), summary->key_direction) >
           cos(convert_degrees_to_radians(40));
}

// The key light is the brightest cell above the horizon, together with the cells within 40 degrees of it.
static void find_mean_and_key_light(EnvironmentSummary *summary) {
    double flux_sum = 0;
    double max_radiance = 0;
    summary->key_direction = (Vector){0, 1, 0};
    for (const LightCell *cell = summary->cells; cell < summary->cells + IRRADIANCE_CELL_COUNT; cell++) {
        flux_sum += get_total_flux(cell);
        if (cell->direction[1] > 0.1F && get_total_flux(cell) / cell->solid_angle > max_radiance) {
            max_radiance = get_total_flux(cell) / cell->solid_angle;
            summary->key_direction = vector_load_floats(cell->direction);
        }
    }
    summary->lights.mean_radiance = fmax(flux_sum / (3 * 4 * M_PI), 1e-12);
    for (const LightCell *cell = summary->cells; cell < summary->cells + IRRADIANCE_CELL_COUNT; cell++)
        if (is_key_light_cell(summary, cell))
            summary->key_light_color =
                vector_add(summary->key_light_color, vector_scale(vector_load_floats(cell->flux), 1 / M_PI));
}

static Vector find_min_radiance(const EnvironmentSummary *summary) {
    Box radiance_bounds = BOX_EMPTY;
    for (const LightCell *cell = summary->cells; cell < summary->cells + IRRADIANCE_CELL_COUNT; cell++)
        box_add_point(&radiance_bounds, vector_scale(vector_load_floats(cell->flux), 1 / cell->solid_angle));
    return radiance_bounds.min;
}

// Each light preserves the mean and the first moment of the radiance that its cells have above the minimum.
static void fit_lights(EnvironmentSummary *summary) {
    const Vector min_radiance = find_min_radiance(summary);
    EnvironmentLights *lights = &summary->lights;
    lights->ambient = min_radiance;
    for (const LightCell *cell = summary->cells; cell < summary->cells + IRRADIANCE_CELL_COUNT; cell++) {
        const Vector direction = vector_load_floats(cell->direction);
        const Vector flux =
            vector_subtract(vector_load_floats(cell->flux), vector_scale(min_radiance, cell->solid_angle));
        const int light_index = is_key_light_cell(summary, cell)
                                    ? 0
                                    : 1 + (direction.x > 0) + 2 * (direction.y > 0) + 4 * (direction.z > 0);
        lights->colors[light_index] = vector_add(lights->colors[light_index], flux);
        lights->to_light[light_index] =
            vector_add(lights->to_light[light_index], vector_scale(direction, flux.x + flux.y + flux.z));
    }
    for (int i = 0; i < ENVIRONMENT_LIGHT_COUNT; i++) {
        const Vector flux = lights->colors[i];
        const double directionality =
            fmin(vector_compute_length(lights->to_light[i]) / fmax(flux.x + flux.y + flux.z, 1e-30), 1);
        if (i == 0)
            summary->key_directionality = directionality;
        lights->ambient = vector_add(lights->ambient, vector_scale(flux, (1 - directionality) / (4 * M_PI)));
        lights->colors[i] = vector_scale(flux, directionality / M_PI);
        lights->to_light[i] =
            directionality > 0 ? vector_normalize(lights->to_light[i]) : summary->key_direction;
    }
}

static uint32_t *compute_levels(PrefilterContext *prefilter, const PrefilterJob *job,
                                const EnvironmentSummary *summary) {
    const size_t pair_count = compute_level_start(summary, TINCT_ENVIRONMENT_LEVELS);
    uint32_t *texels = allocate_zeroed(pair_count, 2 * sizeof *texels);
    prefilter->radiance_scale = (float)(STORED_MEAN_RADIANCE / summary->lights.mean_radiance);
    for (int level = 0; texels && level < TINCT_ENVIRONMENT_LEVELS; level++) {
        prefilter->texels = texels + 2 * compute_level_start(summary, level);
        prefilter->level_size = summary->level_sizes[level];
        prefilter->roughness = (float)level / (TINCT_ENVIRONMENT_LEVELS - 1);
        const size_t blocks_per_row = (size_t)(prefilter->level_size / BLOCK_SIZE) + 1;
        job->run_loop(job->pool, blocks_per_row * blocks_per_row, blocks_per_row, job->kernels->fill_blocks,
                      prefilter);
    }
    return texels;
}

uint32_t *prefilter_environment(const PrefilterJob *job, EnvironmentSummary *summary) {
    PrefilterContext prefilter = {.texture = job->texture, .depth = job->depth};
    LightCell *cells = build_quadtree(&prefilter, job);
    if (!cells)
        return nullptr;
    memcpy(summary->cells, prefilter.cells[IRRADIANCE_DEPTH], sizeof summary->cells);
    find_mean_and_key_light(summary);
    fit_lights(summary);
    uint32_t *texels = compute_levels(&prefilter, job, summary);
    free(cells);
    return texels;
}
