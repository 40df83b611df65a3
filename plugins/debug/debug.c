// Unlit visualizations of mesh attributes. A value v in 0..1 is output as the 8-bit value 255 * v.
#include <tinct/lanes.h>

typedef enum DebugMode { NORMALS, UVS, DEPTH, WIREFRAME, FACING } DebugMode;

typedef struct Debug {
    int show;
    float wire_width;
} Debug;

static const TinctParam params[] = {
    {TINCT_PARAM(Debug, show, CHOICE), .initial = "normals", .choices = "normals uvs depth wireframe facing",
     .live = true, .help = "The attribute to visualize"},
    {TINCT_PARAM(Debug, wire_width, FLOAT), .initial = "1", .max = 100, .live = true,
     .help = "Width of the wireframe lines, in pixels"},
    {},
};

static void plan_draw(void *state, const TinctFrame *, TinctPlan *plan) {
    static const uint32_t mode_inputs[] = {
        [NORMALS] = TINCT_IN_NORMAL | TINCT_IN_FACING,
        [UVS] = TINCT_IN_UV0,
        [DEPTH] = TINCT_IN_POSITION,
        [WIREFRAME] = TINCT_IN_NORMAL | TINCT_IN_EDGE_DISTANCE,
        [FACING] = TINCT_IN_NORMAL | TINCT_IN_FACING,
    };
    const Debug *debug = state;
    plan->fragment_inputs = mode_inputs[debug->show];
    plan->layers[0].blend = TINCT_BLEND_OPAQUE;
    if (debug->show == FACING)
        plan->layers[0].cull = TINCT_CULL_NONE;
}

TINCT_INLINE vec3 get_world_normal(TinctBatch *batch, int i) {
    const vec3 normal = scale3(normalize3(load3(batch->normal, i)), load(batch->facing, i));
    return rotate3(batch->view->world_from_view, normal);
}

TINCT_INLINE vfloat normalize_depth(const TinctView *view, vfloat view_z) {
    return vsaturate((view->farthest + view_z) / (view->farthest - view->nearest));
}

// Low-contrast Lambertian shading from a light along the view axis.
TINCT_INLINE vfloat compute_headlight_shading(TinctBatch *batch, int i) {
    return vmad(vabs(normalize3(load3(batch->normal, i)).z), 0.35F, 0.6F);
}

// Polygon edges have full coverage, and triangulation diagonals a quarter.
TINCT_INLINE vfloat compute_wire_coverage(TinctBatch *batch, int i, float wire_width) {
    return vmax(line_coverage(load(batch->edge_distance[0], i), wire_width),
                0.25F * line_coverage(load(batch->edge_distance[1], i), wire_width));
}

TINCT_INLINE vec3 compute_debug_color(const Debug *debug, TinctBatch *batch, int i) {
    switch ((DebugMode)debug->show) {
    case NORMALS:
        return mad3(get_world_normal(batch, i), 0.5F, grey3(0.5F));
    case UVS:
        return fract3(make3(load(batch->uv[0][0], i), load(batch->uv[0][1], i), 0.0F));
    case DEPTH:
        return grey3(normalize_depth(batch->view, load(batch->position[2], i)));
    case WIREFRAME:
        return grey3(
            compute_headlight_shading(batch, i) *
            (1.0F - compute_wire_coverage(batch, i, debug->wire_width * (float)batch->view->supersample)));
    case FACING:
        break;
    }
    const vint is_front_facing = load(batch->facing, i) > 0.0F;
    return scale3(select3(is_front_facing, make3(0.2F, 0.4F, 1.0F), make3(1.0F, 0.2F, 0.2F)),
                  compute_headlight_shading(batch, i));
}

static void shade_fragments(const void *state, TinctBatch *batch) {
    TINCT_FOR_LANES(i, batch) {
        const vec3 display_color = compute_debug_color(state, batch, i);
        store4(batch->result, i,
               make4(batch->frame->linear ? srgb_decode3(display_color) : display_color, 1.0F));
    }
}

TINCT_PLUGIN(.name = "debug", .help = "Visualizes normals, UVs, depth, the wireframe or face orientation",
             .params = params, .state_size = sizeof(Debug), .plan = plan_draw,
             .shade_fragments = shade_fragments);
