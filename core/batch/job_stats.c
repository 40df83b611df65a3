#include "batch/job_stats.h"

#include "base/memory.h"

static void add_render_stats(TinctStats *total_stats, const TinctStats *addend) {
    total_stats->pose += addend->pose;
    total_stats->shadows += addend->shadows;
    total_stats->bin += addend->bin;
    total_stats->tiles += addend->tiles;
    total_stats->total += addend->total;
    total_stats->serial += addend->serial;
    total_stats->triangles += addend->triangles;
}

void job_stats_add(JobStats *total_stats, const JobStats *addend) {
    total_stats->frame_count += addend->frame_count;
    total_stats->load_seconds += addend->load_seconds;
    total_stats->encode_seconds += addend->encode_seconds;
    add_render_stats(&total_stats->render_stats, &addend->render_stats);
    total_stats->pass_count = MAX(total_stats->pass_count, addend->pass_count);
    for (size_t i = 0; i < addend->pass_count; i++) {
        total_stats->passes[i].name = addend->passes[i].name;
        total_stats->passes[i].executed_count += addend->passes[i].executed_count;
        total_stats->passes[i].cached_count += addend->passes[i].cached_count;
        total_stats->passes[i].elapsed_seconds += addend->passes[i].elapsed_seconds;
    }
}

void job_stats_add_cell(JobStats *total_stats, const TinctScene *scene) {
    JobStats cell_stats = {.render_stats = tinct_scene_stats(scene),
                           .pass_count = MIN(tinct_get_pass_count(), MAX_PASS_COUNT)};
    for (size_t i = 0; i < cell_stats.pass_count; i++) {
        const TinctPassStats pass_stats = tinct_scene_get_pass_stats(scene, i);
        cell_stats.passes[i] =
            (TinctBatchPassStats){.name = pass_stats.name,
                                  .executed_count = pass_stats.status == TINCT_PASS_EXECUTED,
                                  .cached_count = pass_stats.status == TINCT_PASS_CACHED,
                                  .elapsed_seconds = pass_stats.elapsed_seconds};
    }
    job_stats_add(total_stats, &cell_stats);
}

void job_stats_add_frame(JobStats *total_stats, const TinctScene *scene) {
    job_stats_add_cell(total_stats, scene);
    total_stats->frame_count++;
}
